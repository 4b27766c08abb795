"""Formats and migrations."""

import contextlib
import sqlite3

import pytest

from roost import RoostError
from roost.core import signals as s
from roost.store import database
from roost.store.records import Records
from support.script import Script, made, raised

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"


def connect(path, scripts):
    return contextlib.closing(database.connect(str(path), scripts))


def test_a_session_comes_back_as_it_was_saved(tmp_path):
    a = (
        Script()
        .post("one")
        .deliver("one")
        .end("finished", s.WorkListed((s.Work("b", "shell"),), False), has_shells=True)
    )
    a.post("two").post("three").deliver("two").hear(raised(made("Bash"), grants=("Bash(ls)",)), s.Activity("waiting"))
    with connect(tmp_path / "db", database.migrations()) as db, db:
        Records(db).save(None, a.session)
    with connect(tmp_path / "db", database.migrations()) as db:
        assert list(Records(db).sessions()) == [a.session]


def test_a_migration_follows_a_backup(tmp_path):
    with connect(tmp_path / "db", [FIRST]), connect(tmp_path / "db", [FIRST, "ALTER TABLE notes ADD at"]) as db:
        assert db.execute("SELECT * FROM notes").fetchall() == [("kept", None)]
    with connect(tmp_path / "db.format-1", [FIRST]) as backup:
        assert backup.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_a_failed_migration_changes_nothing(tmp_path):
    with connect(tmp_path / "db", [FIRST]), pytest.raises(RoostError, match="syntax error"):
        connect(tmp_path / "db", [FIRST, "DELETE FROM notes", "nonsense"])
    with connect(tmp_path / "db", [FIRST]) as db:
        assert db.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_a_newer_format_is_refused(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(RoostError, match="has format 99"):
        connect(tmp_path / "db", database.migrations())

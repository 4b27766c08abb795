"""Formats and migrations."""

import contextlib
import json
import re
import sqlite3
from pathlib import Path

import pytest
from pydantic import TypeAdapter

import roost
from roost import RoostError
from roost.core import signals as s
from roost.core.events import Event
from roost.core.facts import Ask, Turn
from roost.core.hosts import Host
from roost.core.outbox import Message
from roost.core.pulls.tracking import Tracking
from roost.core.session import Session
from roost.core.slack import Heard, Link, Post
from roost.core.teams.tasks import Task
from roost.core.teams.team import Team
from roost.store import database
from roost.store.launch_backup import LaunchRecords
from roost.store.sessions import Records
from roost.store.slack import SlackRecords
from roost.store.teams import TeamRecords
from support.script import Script, made, raised

FORMATS = Path(__file__).parent.parent / "formats"
KINDS = {
    "sessions": Session,
    "turns": Turn,
    "messages": Message,
    "asks": Ask,
    "teams": Team,
    "tasks": Task,
    "events": Event,
    "hosts": Host,
    "slack_links": Link,
    "slack_posts": Post,
    "slack_heard": Heard,
}
RECORDS = {(table, "record"): kind for table, kind in KINDS.items()} | {("sessions", "pulls"): Tracking}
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


FAMILY = """
    CREATE TABLE parents (id INTEGER PRIMARY KEY); INSERT INTO parents (id) VALUES (1);
    CREATE TABLE children (parent REFERENCES parents ON DELETE CASCADE); INSERT INTO children (parent) VALUES (1)
"""


def test_rebuilding_a_table_keeps_the_rows_that_refer_to_it(tmp_path):
    rebuild = """
        CREATE TABLE rebuilt (name, id INTEGER PRIMARY KEY); INSERT INTO rebuilt (id) SELECT id FROM parents;
        DROP TABLE parents; ALTER TABLE rebuilt RENAME TO parents  -- a script may end in a comment"""
    with connect(tmp_path / "db", [FAMILY]), connect(tmp_path / "db", [FAMILY, rebuild]) as db:
        assert db.execute("SELECT parent FROM children").fetchall() == [(1,)]
        db.execute("DELETE FROM parents")
        assert db.execute("SELECT parent FROM children").fetchall() == []


def test_a_migration_that_would_leave_orphans_changes_nothing(tmp_path):
    with connect(tmp_path / "db", [FAMILY]), pytest.raises(RoostError, match="children without their parents"):
        connect(tmp_path / "db", [FAMILY, "DELETE FROM parents"])
    with connect(tmp_path / "db", [FAMILY]) as db:
        assert db.execute("SELECT id FROM parents").fetchall() == [(1,)]


def test_every_insert_names_its_columns():
    """A migration can add or reorder them. The first script cannot change, and fills a table that it has just made."""
    source = Path(roost.__file__).parent
    texts = [*(file.read_text() for file in source.rglob("*.py")), *database.migrations()[1:]]
    inserts = [found for text in texts for found in re.findall(r"\bINTO [\w.{}]+[\s\"]+\S+", text)]
    assert inserts
    assert [insert for insert in inserts if "(" not in insert.split()[-1][:2]] == []


def test_a_newer_format_is_refused(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(RoostError, match="has format 99"):
        connect(tmp_path / "db", database.migrations())


def is_within(stored, read):
    """A later release may add fields, and must lose or change none."""
    if isinstance(stored, dict):
        return all(key in read and is_within(value, read[key]) for key, value in stored.items())
    return (
        len(stored) == len(read) and all(map(is_within, stored, read)) if isinstance(stored, list) else stored == read
    )


@pytest.mark.parametrize("format", range(1, len(database.migrations()) + 1))
def test_what_each_format_stored_opens_whole(tmp_path, format):
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as db:
        db.executescript((FORMATS / f"{format}.sql").read_text())
    with connect(tmp_path / "db", database.migrations()) as db:
        worker, lead = Records(db).sessions()
        [team] = TeamRecords(db).unclosed()
        assert (worker.facts.recent[0].answer, worker.pulls.open[0].pull.checks[0].log) == ("Did it", "AssertionError")
        assert (lead.goal.reason, lead.facts.open_asks[0].request.questions[0].text) == ("cap", "Which?")
        assert [Records(db).text(message.id) for message in lead.outbox.waiting] == ["still queued"]
        assert [task.text for task in team.active] == ["Queued behind"]
        slack = SlackRecords(db)
        assert [slack.post(due)[0].text for due in slack.due()] == ["Not yet posted"]
        assert [heard.text for heard in slack.unhandled()] == ["Not yet sent"]
        for (table, column), kind in RECORDS.items():
            for (record,) in db.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"):
                adapter = TypeAdapter(kind)
                assert is_within(json.loads(record), json.loads(adapter.dump_json(adapter.validate_json(record))))


@pytest.mark.parametrize("file", sorted(FORMATS.glob("session-*.json")), ids=lambda file: file.name)
def test_each_record_beside_a_launch_opens_whole(tmp_path, file):
    (tmp_path / "launch").mkdir()
    (tmp_path / "launch" / "session.json").write_bytes(file.read_bytes())
    record = LaunchRecords(str(tmp_path)).by_launch["launch"]
    assert is_within(json.loads(file.read_text()), json.loads(TypeAdapter(type(record)).dump_json(record)))

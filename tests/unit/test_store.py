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
from roost.core.session import Session
from roost.features.alerts.session_alerts import SESSION_ALERTS
from roost.features.goals.feature import GOALS
from roost.features.pulls.feature import PULLS
from roost.features.teams.feature import TEAMS
from roost.store import database
from roost.store.features import FeatureRecords
from roost.store.launch_backup import LaunchRecords
from roost.store.request_keys import RequestKeys
from roost.store.sessions import SessionRecords
from roost.store.slack import ChannelLink, IncomingEvent, Post, SlackRecords
from support.scripted_session import Script, made, raised

FORMATS = Path(__file__).parent.parent / "formats"
KINDS = {
    "turns": Turn,
    "messages": Message,
    "asks": Ask,
    "events": Event,
    "hosts": Host,
    "slack_links": ChannelLink,
    "slack_posts": Post,
    "slack_heard": IncomingEvent,
}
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
        SessionRecords(db).save(None, a.session)
    with connect(tmp_path / "db", database.migrations()) as db:
        assert list(SessionRecords(db).sessions()) == [a.session]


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


def as_json(value):
    return json.loads(TypeAdapter(type(value)).dump_json(value))


def write_format_1(path, changes=""):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript((FORMATS / "1.sql").read_text() + changes)


def test_what_format_1_stored_opens_whole(tmp_path):
    write_format_1(tmp_path / "db")
    with connect(tmp_path / "db", database.migrations()) as db:
        worker, lead = SessionRecords(db).sessions()
        [team] = FeatureRecords(db).load(TEAMS).values()
        pulls, goal = FeatureRecords(db).load(PULLS)[worker.spec.id], FeatureRecords(db).load(GOALS)[lead.spec.id]
        assert (worker.facts.recent[0].answer, pulls.open[0].pull.checks[0].log) == ("Did it", "AssertionError")
        assert (goal.reason, lead.facts.open_asks[0].request.questions[0].text) == ("cap", "Which?")
        assert [SessionRecords(db).text(message.id) for message in lead.outbox.waiting] == ["still queued"]
        assert [task.text for task in team.active] == ["Queued behind"]
        slack = SlackRecords(db)
        assert [slack.post(due)[0].text for due in slack.next_pending()] == ["Not yet posted"]
        assert [heard.text for heard in slack.unhandled()] == ["Not yet sent"]
        for table, kind in KINDS.items():
            for (record,) in db.execute(f"SELECT record FROM {table} WHERE record IS NOT NULL"):
                assert is_within(json.loads(record), as_json(TypeAdapter(kind).validate_json(record)))


def test_every_value_of_format_1_reaches_the_table_of_records(tmp_path):
    hold = """json('{"reason": "ask", "since": 1, "is_announced": true}')"""
    keyed = "INSERT INTO team_keys (team, key, request, task) SELECT team, 'k' || id, 'r', id FROM tasks"
    write_format_1(tmp_path / "db", f"UPDATE tasks SET record = json_set(record, '$.hold', {hold}); {keyed}")
    with connect(tmp_path / "db", database.migrations()) as db, connect(tmp_path / "db.format-1", [""]) as old:
        records, sessions = FeatureRecords(db), dict(db.execute("SELECT id, record FROM sessions"))
        for id, record, pulls in old.execute("SELECT id, record, pulls FROM sessions"):
            stored, goal = json.loads(record), records.load(GOALS).get(id)
            assert is_within(stored.pop("goal"), goal and as_json(goal))
            assert stored.pop("told") == list(records.load(SESSION_ALERTS)[id].raised)
            assert is_within(json.loads(pulls), as_json(records.load(PULLS)[id]))
            del stored["pulls"]  # it was always empty, since the column had it
            assert is_within(stored, as_json(TypeAdapter(Session).validate_json(sessions[id])))
        for name, record in old.execute("SELECT name, record FROM teams"):
            assert is_within(json.loads(record), as_json(records.latest_named(TEAMS, name)))
        for id, team, record in old.execute("SELECT id, team, record FROM tasks"):
            stored = json.loads(record.replace('1,"is_announced"', '1,"overdue"'))
            task, parent = records.child(TEAMS, id)
            assert (is_within(stored, as_json(task)), task.hold.overdue, parent.id) == (True, True, team)
            assert RequestKeys(db).find(team, f"k{id}") == ("r", id)


def test_a_damaged_record_does_not_stop_the_migration_of_the_others(tmp_path):
    spoils = (f"UPDATE {table} SET record = 'garbage' WHERE rowid = 1;" for table in ("sessions", "teams", "tasks"))
    write_format_1(tmp_path / "db", "".join(spoils))
    with connect(tmp_path / "db", database.migrations()) as db:
        assert [goal.reason for goal in FeatureRecords(db).load(GOALS).values()] == ["cap"]


@pytest.mark.parametrize("file", sorted(FORMATS.glob("session-*.json")), ids=lambda file: file.name)
def test_each_record_beside_a_launch_opens_whole(tmp_path, file):
    (tmp_path / "launch").mkdir()
    (tmp_path / "launch" / "session.json").write_bytes(file.read_bytes())
    record = LaunchRecords(str(tmp_path)).by_launch["launch"]
    stored = json.loads(file.read_text())
    # A launch's record never held anything under the keys that have since become features' records.
    stored["session"] = {key: value for key, value in stored["session"].items() if key not in ("goal", "told", "pulls")}
    assert is_within(stored, as_json(record))

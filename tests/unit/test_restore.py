"""What a daemon starts with when its database is damaged, and what becomes of the backup."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from roost.core import recovery
from roost.core import signals as s
from roost.core.facts import Exit, Facts
from roost.core.feature import Record
from roost.core.hosts import Host
from roost.core.session import Terminal
from roost.features.checks.conditions import Condition
from roost.features.goals import goal as goals
from roost.features.goals.feature import GOALS
from roost.features.teams.feature import TEAMS
from roost.store import backup
from roost.store.hosts import HostRecords
from roost.store.journal import last_event_id
from roost.store.launch_backup import LaunchRecord
from roost.store.slack import ChannelLink, IncomingEvent, Post, SlackRecords
from support.in_process import settled
from support.scripted_session import Script, made, raised
from support.scripted_team import ScriptedTeam
from support.store import Store, backing_up


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    yield store
    store.db.close()


def put_busy(store, name="a"):
    """A session with a turn behind it, a goal, and a message that is about to be typed."""
    a = Script(name=name).post(f"{name}-done").deliver(f"{name}-done").end().post(f"{name}-queued")
    session = store.put(a.session)
    store.ledger.put_record(
        Record(GOALS, name, goals.start("goal", goals.GoalSpec("Go", Condition(), 60), "owner", a.facts, 3))
    )
    return session


TURNS_PAGE = 4 * 4096


def overwrite(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(b"\xff" * 4096)


SPOILS = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, 8192),
    "header": lambda path: overwrite(path, 0),
    "page": lambda path: overwrite(path, TURNS_PAGE),
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_a_damaged_database_is_restored_and_types_nothing_that_waited(store, spoil, caplog):
    put_busy(store)
    assert store.next_prompt("a").message.id == "a-queued"
    store.back_up()
    store.put(Script(name="later").session)
    last_event = last_event_id(store.db)
    store.reopen(SPOILS[spoil])

    a = store.ledger.sessions["a"]
    assert (a.facts.last_turn.answer, store.goal("a").state, store.goal("a").reason) == ("done", "paused", "uncertain")
    assert store.delivery("a-queued") == "uncertain"
    assert (store.next_prompt("a"), store.ledger.session_records.text("a-queued")) == (None, "a-queued")
    assert [name for _, name, _ in store.ledger.journal.events(last_event, ["state"], 9)] == ["later"]
    for words in ("restored from its backup of", "uncertain: a-queued", "goal of a is paused", "or goal: later"):
        assert words in store.note
        assert words in caplog.text


def test_a_database_that_has_lost_its_log_is_older_than_its_backup(store, tmp_path):
    a = Script(name="a").post("once")
    store.put(a.session)
    store.db.truncate_wal()
    shutil.copy(store.path, tmp_path / "without-its-log")
    store.put(a.deliver("once").session)
    store.put(Script(name="b").session)
    store.back_up()
    store.reopen(lambda path: os.replace(tmp_path / "without-its-log", path))
    assert (store.delivery("once"), "older than its backup" in store.note) == ("submitted", True)


@pytest.mark.parametrize("has_bad_backup", [False, True])
def test_with_no_sound_backup_sessions_come_back_and_the_loss_is_told(store, has_bad_backup):
    put_busy(store)
    if has_bad_backup:
        store.back_up()
        overwrite(Path(backup.path_of(str(store.path))), TURNS_PAGE)
    store.reopen()
    assert (store.goal("a"), "no sound backup" in store.note) == (None, True)


def test_a_new_home_and_a_sound_database_report_nothing(store):
    put_busy(store)
    store.back_up()
    store.reopen(lambda path: None)
    assert (store.note, store.delivery("a-queued")) == ("", "queued")


def test_a_restore_that_is_cut_off_is_done_again(store, monkeypatch):
    put_busy(store)
    store.back_up()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", lambda old, new: (_ for _ in ()).throw(KeyboardInterrupt))
        store.reopen()
    store.open()
    assert store.delivery("a-queued") == "uncertain"


def test_a_session_that_was_removed_since_stays_removed_with_its_asks_erased(store):
    store.put(Script(name="a").begin().hear(raised(made("Bash", "hush"))).session)
    store.put(Script(name="b").session)
    store.back_up()
    store.ledger.remove("a")
    Path(store.home.launches, "launch-of-b", "session.json").write_text("unreadable, which is not removed")
    store.reopen()
    assert (list(store.ledger.sessions), "not brought back: a." in store.note) == (["b"], True)
    assert [(ask.request.title, ask.request.detail) for ask, _ in store.ledger.session_records.asks(9)] == [
        ("Bash", "")
    ]


def test_a_session_follows_an_exit_or_a_resume_since_the_backup(store):
    a, b = store.put(Script(name="a").begin().session), put_busy(store, "b")
    store.back_up()
    stopped = replace(a.facts, stopping=True, exit=Exit("stopped", 143, ""))
    store.ledger.launch_backups.keep(LaunchRecord(replace(a, facts=stopped), {"read": "all"}))
    Path(store.home.launches, "second").mkdir()
    resumed = replace(b, facts=Facts("second", 9, conversation="first"), terminal=Terminal("hash", "%7", 7))
    store.ledger.launch_backups.keep(LaunchRecord(resumed, {"read": "nothing"}))
    store.reopen()
    a, b = store.ledger.sessions.values()
    assert (a.facts.exit.reason, a.facts.turn, store.ledger.session_records.memory("a")) == (
        "stopped",
        None,
        {"read": "all"},
    )
    assert (b.facts.launch, b.terminal.pane, b.facts.turns_ended, b.facts.exit) == ("second", "%7", 1, None)
    assert (store.ledger.session_records.memory("b"), store.delivery("b-queued")) == ({"read": "nothing"}, "uncertain")


def test_a_team_comes_back_and_repeats_no_task_follow_up_or_wake(store):
    crew = ScriptedTeam("waits", "runs", "followed")
    waits, runs, followed = (crew.send(worker) for worker in ("waits", "runs", "followed"))
    crew["runs"].take()
    crew["followed"].take()
    crew.message(followed)
    for member in crew.members.values():
        store.put(member.session)
    store.put_team(crew.team)
    assert store.next_prompt("waits")
    store.back_up()
    store.reopen()
    tasks = {task.id: (task.state, task.reason) for task in store.ledger.feature_records.children(TEAMS, "t", 9)}
    assert tasks == {waits: ("failed", "uncertain"), runs: ("running", None), followed: ("failed", "uncertain")}
    assert [notice.task for notice in store.team("lead").inbox] == [waits, followed]
    assert [store.next_prompt(name) for name in crew.members] == [None] * 4


@pytest.mark.parametrize("is_removed", [False, True])
def test_the_task_of_a_worker_that_has_gone_since_the_backup_fails(store, is_removed):
    crew = ScriptedTeam("worker")
    task = crew.send("worker")
    crew["worker"].take()
    _, worker = (store.put(member.session) for member in crew.members.values())
    store.put_team(crew.team)
    store.back_up()
    store.put(replace(worker, facts=replace(worker.facts, exit=Exit("quit", 0, ""))))
    if is_removed:
        store.ledger.remove("worker")
    store.reopen()
    assert (store.ledger.feature_records.child(TEAMS, task)[0].reason, store.team("lead").active) == ("exited", [])


def test_slack_is_searched_for_posts_that_were_due_and_nothing_from_it_is_taken_again(store):
    store.put(Script(name="a").session)
    slack = SlackRecords(store.db)
    with store.db:
        slack.add(ChannelLink("link", "a", "a", channel="C1"))
        slack.put("link", "answer", Post("message", "Done"))
        slack.put("link", "whole", Post("file", "Done at length"))
        slack.add_event(IncomingEvent("C1/1", "message", "C1", "U1", 1, "do it"))
    store.back_up()
    store.reopen()
    slack, made_at = SlackRecords(store.db), os.path.getmtime(backup.path_of(str(store.path)))
    assert [(due.key, due.tried_at) for due in slack.next_pending()] == [("answer", made_at), ("whole", made_at)]
    assert (slack.unhandled(), float(slack.link("link").heard_until) > made_at) == ([], True)


@pytest.mark.parametrize("has_backup", [True, False])
@pytest.mark.parametrize("spoil", ["record = '{}'", "record = CAST(x'fffe' AS TEXT)", "members = '1'", "memory = ''"])
def test_an_unreadable_session_costs_the_others_nothing(store, spoil, has_backup):
    put_busy(store, "a")
    b = put_busy(store, "b")
    if has_backup:
        store.back_up()
    store.ledger.put(replace(a := store.ledger.sessions["a"], outbox=Script().post("a-later").session.outbox))
    store.spoil(f"UPDATE sessions SET {spoil} WHERE id = 'a'")
    assert (store.ledger.sessions["b"], store.next_prompt("a"), "session a" in store.note) == (b, None, True)
    if has_backup:
        assert (store.ledger.sessions["a"].facts.recent, store.delivery("a-later")) == (a.facts.recent, "uncertain")


@pytest.mark.parametrize("has_backup", [True, False])
@pytest.mark.parametrize(
    "table", ["turns", "messages", "asks", "team", "task", "goal", "hosts", "slack_links", "slack_posts", "slack_heard"]
)
def test_any_other_unreadable_record_costs_only_itself(store, table, has_backup):
    crew = ScriptedTeam("a")
    crew["a"].begin().end().post("queued").begin().hear(raised(made("Bash")))
    crew.send("a")
    for member in crew.members.values():
        store.put(member.session)
    b = put_busy(store, "b")
    store.put_team(crew.team)
    slack = SlackRecords(store.db)
    with store.db:
        HostRecords(store.db).save(Host("box", "box"))
        slack.add(ChannelLink("link", "a", "a"))
        slack.put("link", "key", Post("message"))
        slack.add_event(IncomingEvent("id", "command", "C1", "U1", 0))
    if has_backup:
        store.back_up()
    row = f"kind = '{table}'" if (is_record := table in ("team", "task", "goal")) else "rowid = 1"
    store.spoil(f"UPDATE {'records' if is_record else table} SET record = 'garbage' WHERE {row}")
    assert (sorted(store.ledger.sessions), store.ledger.sessions["b"].facts) == (["a", "b", "lead"], b.facts)
    assert table == "goal" or store.ledger.sessions["b"] == b
    assert (store.goal("b") and store.goal("b").state) == (
        "active" if table != "goal" else "paused" if has_backup else None
    )
    assert store.note.count("The record of") == 1
    assert store.delivery("queued") == ("uncertain" if table == "messages" else "queued")
    assert bool(store.team("a")) == (has_backup or table != "team")
    assert bool(HostRecords(store.db).hosts()) == (has_backup or table != "hosts")


def test_unreadable_history_is_left_out_of_lists(store):
    a = Script(name="a")
    for text in ("one", "two"):
        store.put(a.post(text).session)
        store.put(a.deliver(text).end().session)
    store.put(Script(name="b").session)
    for table in ("turns", "messages", "events"):
        store.db.execute(f"UPDATE {table} SET record = '{{' WHERE rowid = (SELECT min(rowid) FROM {table})")
    records = store.ledger.session_records
    assert [turn.number for turn in records.turns("a", 9)] == [2]
    assert [stored.message.id for stored in records.messages("a", 9)] == ["two"]
    assert [id for id, _, _ in store.ledger.journal.events(0, ["state"], 1)] > [1]
    assert [name for name, event in store.ledger.journal.states_since(0, 0) if event.previous is None] == ["b"]


@pytest.mark.parametrize("spoil", ["emptied", "page", "record"])
def test_a_good_backup_is_never_replaced_by_a_bad_one(store, spoil):
    put_busy(store)
    store.back_up()
    good = Path(backup.path_of(str(store.path))).read_bytes()
    store.db.executescript("UPDATE sessions SET record = '{}'" if spoil == "record" else "")
    store.db.close()
    SPOILS.get(spoil, str)(store.path)
    with pytest.raises((backup.BadCopy, sqlite3.DatabaseError)):
        store.back_up()
    assert [(file.name, file.read_bytes()) for file in store.path.parent.glob("*.backup*")] == [
        ("roost.db.backup", good)
    ]


def test_a_backup_follows_the_start_and_each_durable_commit_and_none_is_made_of_no_change(store, monkeypatch):
    async def scenario():
        async with backing_up(store, monkeypatch) as happened:
            assert await happened.get() == "backup"
            put_busy(store)
            assert await happened.get() == "backup"
            made = os.stat(backup.path_of(str(store.path)))
            with store.db:
                store.db.execute("DELETE FROM hosts")  # there are none
            await settled()
        assert os.stat(backup.path_of(str(store.path))).st_mtime_ns == made.st_mtime_ns

    asyncio.run(scenario())
    store.reopen()
    assert store.delivery("a-queued") == "uncertain"


def test_a_database_that_is_deleted_under_the_daemon_is_backed_up_whole_before_it_stops(store, monkeypatch):
    async def scenario():
        async with backing_up(store, monkeypatch) as happened:
            await happened.get()
            store.path.unlink()
            put_busy(store)
            while await happened.get() != "damage":
                pass

    asyncio.run(scenario())
    store.reopen(lambda path: None)
    assert (store.delivery("a-queued"), "it is missing" in store.note) == ("uncertain", True)


def test_a_home_that_is_made_in_place_of_a_deleted_one_gets_nothing_of_it(tmp_path, monkeypatch):
    async def scenario():
        async with backing_up(store, monkeypatch) as happened:
            await happened.get()
            put_busy(store)
            home.rename(tmp_path / "gone")
            home.mkdir()
            await settled()

    (home := tmp_path / "home").mkdir()
    with contextlib.closing((store := Store(home)).db):
        asyncio.run(scenario())
    assert list(home.iterdir()) == []


def test_an_ask_that_has_gone_since_the_backup_is_not_said_to_have_been_answered_in_the_terminal():
    a = Script().begin().hear(raised(made("Bash")), s.Activity("waiting"))
    a.session = recovery.from_backup(a.session, a.now)
    a.hear(s.AskClosed("channel-Bash"))
    assert a.asks["Bash"].ending == "unconfirmed"

"""What a blind screen means, what comes back without a database, what counts as corrupt, and what is pruned."""

import contextlib
import logging
import os
import time
from dataclasses import replace

import pytest

from roost.core import recovery
from roost.core import signals as s
from roost.core.events import Event
from roost.core.facts import Facts
from roost.core.status import SCREEN_STALE_AFTER, status
from roost.core.step import step
from roost.store import damage, database
from roost.store.journal import Journal
from roost.store.pruning import BATCH, DAY, Retention, delete_batch, find_cutoffs
from roost.store.sessions import SessionRecords
from roost.store.slack import ChannelLink, SlackRecords
from roost.system.logs import FILE_AGE, DaemonLog
from support.scripted_session import COMPOSER, Script, made, new_world, raised

NOW = 100 * DAY
FAILED_LOOK = s.Unreadable("tmux did not finish")


def looked(session, at, *signals):
    reports = [s.Report(at, s.Source.SCREEN, signal) for signal in signals]
    return step(session, [*reports, s.Report(at, s.Source.ROOST, s.Tick(60))], at, new_world())


def test_a_verdict_of_the_screen_alone_outlasts_failed_looks_only_for_a_while():
    session = replace(Script().session, facts=Facts("launch", 0, ready=True, screen=COMPOSER))
    first = looked(session, 100, FAILED_LOOK)
    assert (status(first.session.facts).state, first.deadline) == ("idle", 100 + SCREEN_STALE_AFTER)
    blind = looked(first.session, first.deadline, FAILED_LOOK).session
    assert (status(blind.facts).state, status(blind.facts).reason) == ("unknown", "no_terminal")
    assert status(looked(blind, 200, COMPOSER).session.facts).state == "idle"


@pytest.mark.parametrize("has_status", [True, False])
def test_a_status_or_hooks_carry_on_without_the_screen(has_status):
    failed = looked(Script(has_status=has_status).session, 100, FAILED_LOOK).session
    assert status(looked(failed, 1000).session.facts).state == "idle"


def test_the_record_beside_a_launch_holds_nothing_that_was_said():
    a = Script().post("hush").deliver("hush").hear(raised(made("Bash", "hush")), s.Exited(1, "hush"))
    assert "hush" in repr(a.session)
    assert "hush" not in repr(recovery.backup_record(a.session))


def test_only_the_latest_launch_of_a_missing_session_comes_back_under_a_free_name():
    known, old = Script(name="known").session, Script(name="lost").session
    new = replace(old, spec=replace(old.spec, name="known"), facts=Facts("later", 5))
    (back,) = recovery.missing_sessions([old, known, new], [known])
    assert (back.spec.id, back.spec.name, back.facts.launch) == ("lost", "known-2", "later")


@pytest.fixture
def db(tmp_path):
    with contextlib.closing(database.connect(str(tmp_path / "db"), database.migrations())) as db:
        with db:
            SessionRecords(db).save(
                None, Script().post("one").deliver("one").post("two").hear(raised(made("Bash"))).session
            )
        yield db


def add_events(db, *days_old):
    Journal(db).add_events("a", [Event(NOW - days * DAY, "state", None, "idle", None, "") for days in days_old])


def prune(db, now, limits):
    found = find_cutoffs(db, now, limits)
    while delete_batch(db, found):
        pass


def event_ids(db):
    return [id for id, _, _ in Journal(db).events(0, ["state"], 100)]


def test_events_go_oldest_first_by_age_and_number_and_no_id_comes_again(db):
    add_events(db, 40, 31, 29, 50, 1)
    prune(db, NOW, Retention())
    assert event_ids(db) == [3, 4, 5]
    prune(db, NOW, Retention(events=2))
    assert event_ids(db) == [4, 5]
    prune(db, 2 * NOW, Retention())
    add_events(db, 0)
    assert event_ids(db) == [6]


def test_a_large_surplus_goes_in_batches(db):
    add_events(db, *[40] * (BATCH + 2), 1)
    found = find_cutoffs(db, NOW, Retention())
    assert delete_batch(db, found)
    assert event_ids(db) == [BATCH + 1, BATCH + 2, BATCH + 3]


def test_evidence_that_takes_the_position_of_a_surplus_stays(db):
    journal = Journal(db)
    journal.add_evidence("id", NOW - 15 * DAY, [s.Evidence(1, s.Source.HOOK, {})])
    found = find_cutoffs(db, NOW, Retention())
    journal.forget_evidence("id")
    journal.add_evidence("id", NOW + 1, [s.Evidence(2, s.Source.HOOK, {})])
    assert (found.evidence, delete_batch(db, found)) == (1, False)


def test_events_that_slack_is_yet_to_be_told_do_not_age(db):
    add_events(db, 40, 40, 40)
    slack = SlackRecords(db)
    slack.add(ChannelLink("link", "id", "a"))
    slack.set_event_cursor(1)
    prune(db, NOW, Retention())
    assert event_ids(db) == [2, 3]
    slack.update("link", is_ended=True)
    prune(db, NOW, Retention())
    assert event_ids(db) == []


def test_evidence_goes_by_age_and_size_and_open_work_stays(db):
    journal, before = Journal(db), list(SessionRecords(db).sessions())
    for days in (15, 3, 2, 1):
        journal.add_evidence("id", NOW - days * DAY, [s.Evidence(days, s.Source.HOOK, {"text": "x" * 1000})])
    prune(db, NOW, Retention())
    assert [piece.at for _, piece in journal.evidence("id")] == [3, 2, 1]
    prune(db, NOW, Retention(evidence_bytes=2500))
    assert [piece.at for _, piece in journal.evidence("id")] == [2, 1]
    prune(db, NOW, Retention(0, 0, 0, 0))
    assert list(SessionRecords(db).sessions()) == before


@pytest.mark.parametrize("where", [b"SQLite format", b"CREATE TABLE hosts", b"digest TEXT", None])
def test_damage_to_the_header_the_schema_or_a_page_is_found_and_kept(db, tmp_path, where):
    db.close()
    path = tmp_path / "db"
    data = bytearray(path.read_bytes())
    at = data.index(where) if where else len(data) - 4096
    data[at : at + 4] = b"\xff" * 4
    for _ in range(2):
        path.write_bytes(data)
        assert damage.check_file(str(path))
        damage.quarantine(str(path), "It was damaged.", NOW)
    assert [(tmp_path / aside).read_bytes() for aside in damage.quarantined(str(path))] == [data, data]


def test_the_log_is_turned_over_and_then_deleted_as_it_ages(tmp_path):
    with contextlib.closing(DaemonLog(str(tmp_path / "log"))) as log:
        log.emit(logging.makeLogRecord({"msg": "old"}))
        now = time.time()
        log.expire(now)
        assert os.listdir(tmp_path) == ["log"]
        os.utime(tmp_path / "log", (now + FILE_AGE, now + FILE_AGE))
        log.expire(now + FILE_AGE + DAY)
        assert "old" in (tmp_path / "log.1").read_text()
        log.expire(now + 2 * FILE_AGE + DAY)
        assert os.listdir(tmp_path) == ["log"]

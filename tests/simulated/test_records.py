"""Records that watch sessions, driven by a feature that uses the parts of the protocol which no built-in one does."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from roost.core import outbox
from roost.core.feature import Effect, Feature, Outcome, Record
from roost.core.session_status import Assessment, FeatureStatus
from roost.daemon.plugin import Plugin
from roost.serve import process
from roost.system.clock import clock


@dataclass(frozen=True)
class Announce(Effect):
    at_most_once = True


@dataclass(frozen=True)
class Note:
    id: str
    is_active: bool = True


@dataclass(frozen=True)
class Embargo:
    """It holds the prompts of its sessions until it is lifted, at `lifts_at`."""

    sessions: tuple[str, ...]
    lifts_at: float | None = None
    is_lifted: bool = False
    closes_after_turn: bool = False
    is_closed: bool = False
    cancels: str | None = None  # the id of a message
    announcement: str | None = "none"
    notes: tuple[Note, ...] = ()


class Embargoes(Feature):
    kind, state_type, children = "embargo", Embargo, ("notes", Note)

    def watches(self, id, embargo):
        return embargo.sessions

    def step_session(self, embargo, step):
        if embargo.closes_after_turn and step.session.facts.turns_ended:
            embargo = replace(embargo, is_closed=True)
        box = embargo.cancels and outbox.cancel(step.session.outbox, {embargo.cancels}, step.timer.now)
        return Outcome(embargo, hold=None if embargo.is_lifted else "embargo", outbox=box)

    def step(self, embargo, world, timer):
        is_due = embargo.lifts_at is not None and timer.passed(embargo.lifts_at)
        return replace(embargo, is_lifted=True) if is_due else embargo

    def effects(self, id, embargo, world, timer):
        return [] if embargo.announcement else [Announce()]

    def on_result(self, embargo, effect, result, now):
        return replace(embargo, announcement=result if isinstance(result, str) else result.error.code)

    def assess(self, embargo, session):
        return Assessment(status=FeatureStatus("ready", "it is lifted", "", False) if embargo.is_lifted else None)

    def is_open(self, embargo):
        return not embargo.is_closed


EMBARGOES = Embargoes()


@pytest.fixture
def daemon(sim, monkeypatch):
    daemon = SimpleNamespace()

    async def announce(runtime, id, effect):
        return "made"

    def put(*names, seconds=1, **fields):
        ids = {session.spec.name: id for id, session in daemon.runtime.ledger.sessions.items()}
        record = Record(EMBARGOES, "id", Embargo(tuple(ids.get(name, name) for name in names), **fields))
        sim.loop.call_soon(daemon.runtime.put_record, record)
        sim.advance(seconds)

    daemon.put, daemon.stored = put, lambda: daemon.runtime.ledger.feature_records.load(EMBARGOES)
    plugin = Plugin([EMBARGOES], {Announce: announce}, on_start=lambda runtime: setattr(daemon, "runtime", runtime))
    monkeypatch.setattr(process, "PLUGINS", (plugin, *process.PLUGINS))
    sim.restart_daemon()
    return daemon


def test_a_record_that_closes_in_a_sessions_step_is_stored_as_closed_and_holds_nothing(sim, daemon):
    a = sim.agent()
    a.send("Work")
    a.hears("Work")
    daemon.put("a", closes_after_turn=True)
    a.send("More")
    a.finishes()
    sim.advance(3)
    assert (daemon.stored(), a.prompts) == ({}, ["Work", "More"])


def test_a_session_sees_at_once_what_the_records_own_step_has_changed(sim, daemon):
    a = sim.agent()
    daemon.put("a")
    a.send("Work")
    sim.advance(5)
    daemon.put("a", lifts_at=0, seconds=0.01)
    assert [session.outbox.feature_hold for session in daemon.runtime.ledger.sessions.values()] == [None]


@pytest.mark.parametrize("delay", [0, 100])
def test_a_change_of_status_is_an_event_of_each_session_that_the_record_watches(sim, daemon, delay):
    sim.agent("a"), sim.agent("b")
    daemon.put("a", "b", lifts_at=clock.now() + delay)
    sim.advance(110)
    events = [(event["session"], event["status"]) for event in sim.client.events() if event["kind"] == "status"]
    assert sorted(events) == [("a", "ready"), ("b", "ready")]


def test_a_change_to_a_record_ends_a_wait_for_any_of_its_sessions(sim, daemon):
    sim.agent("a"), sim.agent("b")
    daemon.put("a", "b")
    ledger = daemon.runtime.ledger
    waits = [sim.loop.create_task(ledger.until(lambda: daemon.stored()["id"].notes, id)) for id in ledger.sessions]
    sim.advance(1)
    daemon.put("a", "b", notes=(Note("new"),), seconds=0.01)
    assert [wait.done() for wait in waits] == [True, True]


def test_two_records_can_change_the_outbox_in_one_step(sim, daemon):
    sim.agent()
    daemon.put("a")
    ids = [sim.client.send("a", text)["id"] for text in ("One", "Two")]
    session = next(iter(daemon.runtime.ledger.sessions))
    records = [Record(EMBARGOES, id, Embargo((session,), cancels=id)) for id in ids]
    sim.loop.call_soon(lambda: daemon.runtime.step(session, records=records))
    sim.advance(0)
    assert daemon.runtime.ledger.sessions[session].outbox.waiting == []


def test_a_record_whose_session_does_not_exist_yet_keeps_its_deadline_across_a_restart(sim, daemon):
    daemon.put("to-be-launched", lifts_at=clock.now() + 100)
    sim.restart_daemon()
    sim.advance(110)
    assert daemon.stored()["id"].is_lifted


def test_a_deleted_record_leaves_nothing_to_a_new_one_with_its_id(sim, daemon):
    sim.agent()
    daemon.put("a", announcement=None, notes=(Note("old"),))
    sim.roost("rm", "--force", "a")
    daemon.put(announcement=None)
    assert daemon.stored() == {"id": Embargo((), announcement="made")}

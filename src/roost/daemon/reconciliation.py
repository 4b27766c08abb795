"""Bringing a database that is older than the truth into line with the launches, so that no prompt is typed twice.

The database is a draft that no daemon uses yet: a copy of the backup, a copy in which single records were repaired, or
a new one. Each function returns sentences for the person about what it did.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from roost.core import events, recovery, state_history
from roost.core.session import Session
from roost.core.teams import verbs
from roost.daemon.ledger import Ledger
from roost.store.database import Database
from roost.store.launch_backup import LaunchRecord, LaunchRecords
from roost.system.clock import clock


def reconcile(database: Database, launches: LaunchRecords, outdated: Collection[str] | None) -> list[str]:
    """`outdated` has the ids of the sessions and teams that are as in the backup. None means all."""
    ledger = Ledger(database, launches, _ignore, _ignore, _ignore)
    sessions = [session for id, session in ledger.sessions.items() if outdated is None or id in outdated]
    teams = [id for id in ledger.teams if outdated is None or id in outdated]
    removed = [session for session in sessions if outdated is None and launches.was_forgotten(session)]
    notes = [note for session in sessions if session not in removed for note in _rewind(ledger, session)]
    for session in removed:
        ledger.remove(session.spec.id)
    returned = _add_missing(ledger)
    _drop_lost_members(ledger)
    notes += [note for id in teams if id in ledger.teams for note in _rewind_team(ledger, id)]
    running = [id for id, session in ledger.sessions.items() if not session.facts.exit]
    for team in list(ledger.teams.values()):
        ledger.put_team(recovery.without_orphaned_tasks(team, running, clock.now()))
    if removed:
        notes.append(f"Removed since, and not brought back: {_names(removed)}.")
    if returned:
        notes.append(f"Brought back from their launches, with no history, outbox or goal: {_names(returned)}.")
    return notes


def _rewind(ledger: Ledger, stored: Session) -> list[str]:
    id, name = stored.spec.id, stored.spec.name
    records = [record for record in ledger.beside.by_launch.values() if record.session.spec.id == id]
    latest = max(records, key=lambda record: record.session.facts.launched_at, default=None)
    before = ledger.records.with_all_unended(stored)
    after = recovery.rewound(before, clock.now())
    versions = recovery.catching_up(after, latest.session, clock.now()) if latest else []
    previous = before
    for version in versions or [after]:
        ledger.put(version, also=partial(_note_changes, ledger, previous, version, latest))
        previous = version

    notes = []
    if doubted := [message.id for message in after.outbox.messages if message not in before.outbox.messages]:
        notes.append(f"Messages for {name} that may have been sent since are now uncertain: {', '.join(doubted)}.")
    if after.goal != before.goal:
        notes.append(f"The goal of {name} is paused.")
    return notes


def _note_changes(ledger: Ledger, before: Session, after: Session, latest: LaunchRecord | None) -> None:
    is_same_launch = before.facts.launch == after.facts.launch
    if is_same_launch:  # the ledger itself announces a new launch
        states = state_history.changes(before.facts, before.since, after.facts, now := clock.now())
        happened = events.between(before, after, states, now)
        ledger.journal.add_events(after.spec.name, [replace(each, at=clock.to_wall(each.at)) for each in happened])
    # A launch that is still running is read on from where the backup had got to.
    if latest and latest.session.facts.launch == after.facts.launch and (after.facts.exit or not is_same_launch):
        ledger.records.remember(after.spec.id, latest.memory)


def _add_missing(ledger: Ledger) -> list[Session]:
    recorded = ledger.beside.by_launch
    missing = recovery.missing([record.session for record in recorded.values()], ledger.sessions.values())
    for session in missing:
        remember = partial(ledger.records.remember, session.spec.id, recorded[session.facts.launch].memory)
        ledger.put(recovery.with_automation_held(session, clock.now()), remember)
    return missing


def _drop_lost_members(ledger: Ledger) -> None:
    for id in [member.id for team in ledger.teams.values() for member in team.members]:
        if id not in ledger.sessions and (team := ledger.team_of(id)):
            ledger.put_team(verbs.without(team, id, clock.now()))


def _rewind_team(ledger: Ledger, id: str) -> list[str]:
    before = ledger.teams[id]
    ledger.put_team(after := recovery.rewound_team(before, clock.now()))
    ledger.put(recovery.with_automation_held(ledger.sessions[after.coordinator.id], clock.now()))
    failed = ", ".join(task.id for task in after.tasks if task not in before.tasks)
    return [f"Tasks of team {after.name} that may have been sent since have failed: {failed}."] if failed else []


def _names(sessions: Iterable[Session]) -> str:
    return ", ".join(sorted(session.spec.name for session in sessions))


def _ignore(*args: object) -> None:
    """Nothing is acted on until a daemon has opened the result."""

"""Updating a restored database from the launches' backup records, so that no prompt is typed twice.

The database is a draft that no daemon uses yet: a copy of the backup, a copy in which single records were repaired, or
a new one.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from roost.core import recovery
from roost.core.feature import Record, RecordKey
from roost.core.session import Session
from roost.daemon.ledger import Ledger
from roost.system.clock import clock


def reconcile(ledger: Ledger, outdated: Collection[RecordKey] | None) -> list[str]:
    """Update the database, and return notes for the user about what changed.

    `outdated` has the keys of the sessions and the features' records that came from the backup. None means all of them.
    """

    def is_outdated(*keys: RecordKey) -> bool:
        return outdated is None or any(key in outdated for key in keys)

    sessions = [session for id, session in ledger.sessions.items() if is_outdated(("session", id))]
    removed = [session for session in sessions if outdated is None and ledger.launch_backups.was_removed(session)]
    notes = [note for session in sessions if session not in removed for note in _rewind(ledger, session)]
    for session in removed:
        ledger.remove(session.spec.id)
    returned = _add_missing(ledger)
    for id in {id for record in ledger.world.records() for id in record.sessions} - ledger.sessions.keys():
        ledger.remove_from_records(id)
    # A record that belongs to one session has that session's id, and is no newer than the session's own record.
    records = [record for record in ledger.world.records() if is_outdated(record.key, ("session", record.id))]
    notes += filter(None, [_rewind_record(ledger, record) for record in records])
    if removed:
        notes.append(f"Removed since, and not brought back: {_names(removed)}.")
    if returned:
        notes.append(f"Brought back from their launches, with no history, outbox or goal: {_names(returned)}.")
    return notes


def _rewind(ledger: Ledger, stored: Session) -> list[str]:
    id, name = stored.spec.id, stored.spec.name
    records = [record for record in ledger.launch_backups.by_launch.values() if record.session.spec.id == id]
    latest = max(records, key=lambda record: record.session.facts.launched_at, default=None)
    before = ledger.session_records.with_open_asks_and_messages(stored)
    after = recovery.from_backup(before, clock.now())
    versions = recovery.catch_up_to_launch(after, latest.session, clock.now()) if latest else []
    ledger.sessions[id] = before  # so that the messages which it did not list get their events too
    for version in versions or [after]:
        # A launch that is still running keeps the backup's read offsets, so that what followed is read again.
        has_moved_on = version.facts.exit or version.facts.launch != ledger.sessions[id].facts.launch
        if latest and latest.session.facts.launch == version.facts.launch and has_moved_on:
            ledger.put(version, partial(ledger.session_records.remember, id, latest.memory))
        else:
            ledger.put(version)
    if latest and all(each.spec.name != latest.session.spec.name for each in ledger.sessions.values()):
        ledger.rename(id, name := latest.session.spec.name)
    doubted = ", ".join(message.id for message in after.outbox.messages if message not in before.outbox.messages)
    return [f"Messages for {name} that may have been sent since are now uncertain: {doubted}."] if doubted else []


def _add_missing(ledger: Ledger) -> list[Session]:
    recorded = ledger.launch_backups.by_launch
    missing = recovery.missing_sessions([record.session for record in recorded.values()], ledger.sessions.values())
    for session in missing:
        remember = partial(ledger.session_records.remember, session.spec.id, recorded[session.facts.launch].memory)
        ledger.put(recovery.with_automation_held(session, clock.now()), remember)
    return missing


def _rewind_record(ledger: Ledger, record: Record[Any]) -> str | None:
    state, note = record.feature.on_restore(record.id, record.state, ledger.world, clock.now())
    ledger.put_record(replace(record, state=state))
    for id in record.sessions[:1]:
        ledger.put(recovery.with_automation_held(ledger.sessions[id], clock.now()))
    return note


def _names(sessions: Iterable[Session]) -> str:
    return ", ".join(sorted(session.spec.name for session in sessions))

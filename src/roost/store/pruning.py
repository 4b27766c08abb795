"""Forgetting old events and evidence. No session, turn, ask, message or task is touched, or needs either.

Finding what can go may read the whole journal, and needs only a reader. Deleting it comes in small batches.
"""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

DAY = 86_400
# A few milliseconds' work.
BATCH = 1000


@dataclass(frozen=True)
class Retention:
    event_age: float = 30 * DAY
    events: int = 100_000  # about 25 MB
    evidence_age: float = 14 * DAY  # it holds prompts and screens, and serves only bug reports
    ask_age: float = 14 * DAY  # of its contents, which `erasing` deals with
    copy_age: float = 14 * DAY  # of a database that was set aside, or copied before a migration
    evidence_bytes: int = 128 * 1024 * 1024


@dataclass(frozen=True)
class Cutoffs:
    """The latest event and piece of evidence that can go, as found at a time. 0 when none can."""

    event: int
    evidence: int
    found_at: float


def find_cutoffs(
    database: sqlite3.Connection, now: float, limits: Retention, from_wall: Callable[[float], float] = float
) -> Cutoffs:
    """`now` is wall time, as the events' times are. `from_wall` converts it for all other records."""
    event = max(_last_old_event(database, now - limits.event_age), _last_event_over(database, limits.events))
    old = _last_old_evidence(database, from_wall(now - limits.evidence_age))
    return Cutoffs(event, max(old, _last_evidence_over(database, limits.evidence_bytes)), from_wall(now))


def delete_batch(database: sqlite3.Connection, cutoffs: Cutoffs) -> bool:
    """Oldest first, so that a reader by id meets no hole. False once all has gone. Joins the caller's transaction."""
    events = "SELECT id FROM events WHERE id <= ? ORDER BY id LIMIT ?"
    deleted = database.execute(f"DELETE FROM events WHERE id IN ({events})", (cutoffs.event, BATCH)).rowcount
    # A position, unlike an event's id, is used again once the rows from it on have gone with their session.
    evidence = "SELECT position FROM evidence WHERE position <= ? AND seen_at <= ? ORDER BY position LIMIT ?"
    values = (cutoffs.evidence, cutoffs.found_at, BATCH)
    deleted += database.execute(f"DELETE FROM evidence WHERE position IN ({evidence})", values).rowcount
    return deleted > 0


def _last_old_event(database: sqlite3.Connection, before: float) -> int:
    """What Slack is yet to be told does not age."""
    query = """
        SELECT coalesce((
            SELECT id - 1 FROM events
            WHERE (json_valid(record) AND json_extract(record, '$.at') >= ?) OR id > (
                SELECT event FROM slack_progress, slack_links WHERE NOT json_extract(slack_links.record, '$.is_ended')
            )
            ORDER BY id LIMIT 1
        ), (SELECT max(id) FROM events))
    """
    return _number(database, query, before)


def _last_event_over(database: sqlite3.Connection, count: int) -> int:
    return _number(database, "SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET ?", count)


def _last_old_evidence(database: sqlite3.Connection, before: float) -> int:
    before_first_recent = "SELECT position - 1 FROM evidence WHERE seen_at >= ? ORDER BY position LIMIT 1"
    return _number(database, f"SELECT coalesce(({before_first_recent}), (SELECT max(position) FROM evidence))", before)


def _last_evidence_over(database: sqlite3.Connection, size: int) -> int:
    used = "SELECT (page_count - freelist_count) * page_size"
    used += " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    if database.execute(used).fetchone()[0] <= size:  # adding it up reads all of it
        return 0
    sizes = "SELECT position, sum(length(data)) OVER (ORDER BY position DESC) AS total FROM evidence"
    return _number(database, f"SELECT max(position) FROM ({sizes}) WHERE total > ?", size)


def _number(database: sqlite3.Connection, query: str, value: float) -> int:
    row = database.execute(query, (value,)).fetchone()
    return int(row[0] or 0) if row else 0

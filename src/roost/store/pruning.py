"""Forgetting old events and evidence. No session, turn, ask, message or task is touched, or needs either."""

import sqlite3
from dataclasses import dataclass

DAY = 86_400


@dataclass(frozen=True)
class Limits:
    event_age: float = 30 * DAY
    events: int = 100_000  # about 25 MB
    evidence_age: float = 14 * DAY  # it holds prompts and screens, and serves only bug reports
    evidence_bytes: int = 128 * 1024 * 1024


def prune(database: sqlite3.Connection, now: float, limits: Limits) -> None:
    """Joins the caller's transaction."""
    _events(database, now, limits)
    _evidence(database, now, limits)


def _events(database: sqlite3.Connection, now: float, limits: Limits) -> None:
    """Only ever the oldest, so that a reader by id meets no hole. What Slack is yet to be told does not age."""
    database.execute(
        """
        DELETE FROM events WHERE id < coalesce((
            SELECT id FROM events
            WHERE json_extract(record, '$.at') >= ? OR id > (
                SELECT event FROM slack_progress, slack_links WHERE NOT json_extract(slack_links.record, '$.is_ended')
            )
            ORDER BY id LIMIT 1
        ), (SELECT max(id) + 1 FROM events))
        """,
        (now - limits.event_age,),
    )
    database.execute(
        "DELETE FROM events WHERE id <= (SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET ?)", (limits.events,)
    )


def _evidence(database: sqlite3.Connection, now: float, limits: Limits) -> None:
    database.execute("DELETE FROM evidence WHERE seen_at < ?", (now - limits.evidence_age,))
    used = "SELECT (page_count - freelist_count) * page_size"
    used += " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    if database.execute(used).fetchone()[0] > limits.evidence_bytes:  # adding it up reads all of it
        sizes = "SELECT position, sum(length(data)) OVER (ORDER BY position DESC) AS total FROM evidence"
        database.execute(
            f"DELETE FROM evidence WHERE position <= (SELECT max(position) FROM ({sizes}) WHERE total > ?)",
            (limits.evidence_bytes,),
        )

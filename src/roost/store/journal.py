"""What happened, in order: the events that clients follow, and the evidence behind them."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from pydantic import TypeAdapter

from roost.core.events import Event
from roost.core.signals import Evidence, Source
from roost.core.text import shortened

# Enough for the last few hundred turns, which is where a bug report's fault lies.
EVIDENCE_KEPT = 5000
PRUNE_EVERY = 500
LONGEST_STRING = 32_000
_OWN = " AND instr(name, '/') = 0"
_EVENT = TypeAdapter(Event)


class Journal:
    """Writes join the caller's transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self._unpruned: dict[str, int] = {}

    def add_events(self, name: str, events: Sequence[Event]) -> None:
        rows = [(name, event.kind, _EVENT.dump_json(event).decode()) for event in events]
        self._db.executemany("INSERT INTO events (name, kind, record) VALUES (?, ?, ?)", rows)

    def outnumber_lost_events(self, now: float) -> None:
        """Followers hold ids of the database before this one, which never had an event for each millisecond."""
        unused = "NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'events')"
        insert = f"INSERT INTO sqlite_sequence (name, seq) SELECT 'events', ? WHERE {unused}"
        self._db.execute(insert, (int(now * 1000),))

    def events(
        self, after: int, kinds: Sequence[str], limit: int, *, own: bool = False
    ) -> list[tuple[int, str, Event]]:
        """With `own`, those of other hosts are left out."""
        query = "SELECT id, name, record FROM events WHERE id > ? AND kind IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(f"{query}{_OWN * own} ORDER BY id LIMIT ?", (after, json.dumps(kinds), limit))
        return [(id, name, _EVENT.validate_json(record)) for id, name, record in rows]

    def states(self, name: str) -> list[Event]:
        """The changes of state since the session's latest launch."""
        query = "SELECT record FROM events WHERE name = ? AND kind = 'state' ORDER BY id DESC"
        events = (_EVENT.validate_json(record) for (record,) in self._db.execute(query, (name,)))
        return list(takewhile(lambda event: event.previous not in (None, "exited"), events))[::-1]

    def id_before_last(self, count: int, kinds: Sequence[str], *, own: bool = False) -> int:
        """The id to read on from, to get the latest `count` events."""
        query = "SELECT id FROM events WHERE kind IN (SELECT value FROM json_each(?))"
        row = self._db.execute(
            f"{query}{_OWN * own} ORDER BY id DESC LIMIT 1 OFFSET ?", (json.dumps(kinds), count)
        ).fetchone()
        return int(row[0]) if row else 0

    def add_evidence(self, session: str, seen_at: float, evidence: Sequence[Evidence]) -> None:
        rows = [(session, seen_at, e.at, e.source, e.pid, json.dumps(_clipped(e.data))) for e in evidence]
        insert = "INSERT INTO evidence (session, seen_at, at, source, pid, data) VALUES (?, ?, ?, ?, ?, ?)"
        self._db.executemany(insert, rows)
        self._unpruned[session] = self._unpruned.get(session, 0) + len(rows)
        if self._unpruned[session] >= PRUNE_EVERY:
            del self._unpruned[session]
            oldest = "SELECT position FROM evidence WHERE session = :id ORDER BY position DESC LIMIT 1 OFFSET :kept"
            prune = f"DELETE FROM evidence WHERE session = :id AND position <= ({oldest})"
            self._db.execute(prune, {"id": session, "kept": EVIDENCE_KEPT})

    def forget_evidence(self, session: str) -> None:
        self._unpruned.pop(session, None)
        self._db.execute("DELETE FROM evidence WHERE session = ?", (session,))

    def evidence(self, session: str) -> list[tuple[float, Evidence]]:
        """Each piece with the time at which the daemon saw it."""
        query = "SELECT seen_at, at, source, data, pid FROM evidence WHERE session = ? ORDER BY position"
        return [
            (seen_at, Evidence(at, Source(source), json.loads(data), pid))
            for seen_at, at, source, data, pid in self._db.execute(query, (session,))
        ]


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_clipped(inner) for inner in value]
    return shortened(value, LONGEST_STRING) if isinstance(value, str) else value

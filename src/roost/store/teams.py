"""Teams, their tasks, and the keys of the changes made to them."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter

from roost.core.teams.tasks import Task
from roost.core.teams.team import Team

_TEAM, _TASK = TypeAdapter(Team), TypeAdapter(Task)


class KeyUse(NamedTuple):
    request: str  # its fingerprint
    task: str | None  # the one that it was about


class TeamRecords:
    """Writes join the caller's transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def unclosed(self) -> Iterator[Team]:
        for record, ids in self._db.execute("SELECT record, tasks FROM teams WHERE NOT is_closed").fetchall():
            tasks = tuple(found[0] for id in json.loads(ids) if (found := self.task(id)))
            yield replace(_TEAM.validate_json(record), tasks=tasks)

    def latest(self, name: str) -> Team | None:
        """Without its tasks."""
        row = self._db.execute("SELECT record FROM teams WHERE name = ? ORDER BY rowid DESC", (name,)).fetchone()
        return _TEAM.validate_json(row[0]) if row else None

    def save(self, before: Team | None, after: Team) -> None:
        record, ids = _TEAM.dump_json(replace(after, tasks=())).decode(), [task.id for task in after.active]
        self._db.execute(
            "INSERT INTO teams (id, name, is_closed, record, tasks) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)"
            " DO UPDATE SET is_closed = excluded.is_closed, record = excluded.record, tasks = excluded.tasks",
            (after.id, after.name, after.state == "closed", record, json.dumps(ids)),
        )
        self._db.executemany(
            "INSERT INTO tasks (id, team, record) VALUES (?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET record = excluded.record",
            [(t.id, after.id, _TASK.dump_json(t).decode()) for t in after.tasks if not before or t not in before.tasks],
        )

    def task(self, id: str) -> tuple[Task, Team] | None:
        """The task, and its team without its tasks."""
        query = "SELECT tasks.record, teams.record FROM tasks JOIN teams ON teams.id = team WHERE tasks.id = ?"
        row = self._db.execute(query, (id,)).fetchone()
        return (_TASK.validate_json(row[0]), _TEAM.validate_json(row[1])) if row else None

    def tasks(self, team: str, limit: int) -> list[Task]:
        query = "SELECT record FROM tasks WHERE team = ? ORDER BY position DESC LIMIT ?"
        return [_TASK.validate_json(record) for (record,) in self._db.execute(query, (team, limit))][::-1]

    def add_key(self, team: str, key: str, request: str, task: str | None) -> None:
        insert = "INSERT INTO team_keys (team, key, request, task) VALUES (?, ?, ?, ?)"
        self._db.execute(insert, (team, key, request, task))

    def key(self, team: str, key: str) -> KeyUse | None:
        query = "SELECT request, task FROM team_keys WHERE team = ? AND key = ?"
        row = self._db.execute(query, (team, key)).fetchone()
        return KeyUse(*row) if row else None

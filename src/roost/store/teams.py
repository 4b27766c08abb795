"""Teams, their tasks, and the keys of the changes made to them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter

from roost.core.teams.tasks import Task
from roost.core.teams.team import Team
from roost.store.tables import Tables

_TEAM, _TASK, _IDS = TypeAdapter(Team), TypeAdapter(Task), TypeAdapter(list[str])


class KeyUse(NamedTuple):
    request: str  # its fingerprint
    task: str | None  # the one that it was about


class TeamRecords(Tables):
    def unclosed(self) -> Iterator[Team]:
        query = "SELECT rowid, record, tasks FROM teams WHERE NOT is_closed"
        for rowid, record, listed in self._db.execute(query).fetchall():
            team = self._parse(_TEAM.validate_json, record, "teams", rowid)
            ids = self._parse(_IDS.validate_json, listed, "teams", rowid)
            if team and ids is not None:
                tasks = (task for id in ids for task in self._select(_TASK.validate_json, "tasks", "WHERE id = ?", id))
                yield replace(team, tasks=tuple(tasks))

    def latest(self, name: str) -> Team | None:
        """Without its tasks."""
        return next(iter(self._select(_TEAM.validate_json, "teams", "WHERE name = ? ORDER BY rowid DESC", name)), None)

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
        tasks = self._select(_TASK.validate_json, "tasks", "WHERE id = ?", id)
        teams = self._select(_TEAM.validate_json, "teams", "WHERE id = (SELECT team FROM tasks WHERE id = ?)", id)
        return (tasks[0], teams[0]) if tasks and teams else None

    def tasks(self, team: str, limit: int) -> list[Task]:
        latest = "WHERE team = ? ORDER BY position DESC LIMIT ?"
        return self._select(_TASK.validate_json, "tasks", latest, team, limit)[::-1]

    def add_key(self, team: str, key: str, request: str, task: str | None) -> None:
        insert = "INSERT INTO team_keys (team, key, request, task) VALUES (?, ?, ?, ?)"
        self._db.execute(insert, (team, key, request, task))

    def key(self, team: str, key: str) -> KeyUse | None:
        query = "SELECT request, task FROM team_keys WHERE team = ? AND key = ?"
        row = self._db.execute(query, (team, key)).fetchone()
        return KeyUse(*row) if row else None

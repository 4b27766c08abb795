"""The other machines."""

import sqlite3

from pydantic import TypeAdapter

from roost.core.hosts import Host

_HOST = TypeAdapter(Host)


class HostRecords:
    """Writes join the caller's transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def hosts(self) -> list[Host]:
        return [_HOST.validate_json(record) for (record,) in self._db.execute("SELECT record FROM hosts ORDER BY name")]

    def save(self, host: Host) -> None:
        self._db.execute("REPLACE INTO hosts (name, record) VALUES (?, ?)", (host.name, _HOST.dump_json(host).decode()))

    def delete(self, name: str) -> None:
        self._db.execute("DELETE FROM hosts WHERE name = ?", (name,))

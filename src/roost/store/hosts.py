"""The stored records of the other machines that this one follows."""

from pydantic import TypeAdapter

from roost.core.hosts import Host
from roost.store.tables import Tables

_HOST = TypeAdapter(Host)


class HostRecords(Tables):
    def hosts(self) -> list[Host]:
        return self._select(_HOST.validate_json, "hosts", "ORDER BY name")

    def save(self, host: Host) -> None:
        self._db.execute("REPLACE INTO hosts (name, record) VALUES (?, ?)", (host.name, _HOST.dump_json(host).decode()))

    def delete(self, name: str) -> None:
        self._db.execute("DELETE FROM hosts WHERE name = ?", (name,))

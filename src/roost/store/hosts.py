"""The stored records of the other machines that this one follows."""

from roost.core.hosts import Host
from roost.store.tables import Tables, parser, to_json


class HostRecords(Tables):
    def hosts(self) -> list[Host]:
        return self._select(parser(Host), "hosts", "ORDER BY name")

    def save(self, host: Host) -> None:
        self._db.execute("REPLACE INTO hosts (name, record) VALUES (?, ?)", (host.name, to_json(host)))

    def delete(self, name: str) -> None:
        self._db.execute("DELETE FROM hosts WHERE name = ?", (name,))

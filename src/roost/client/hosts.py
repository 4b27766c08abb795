"""Other machines."""

from __future__ import annotations

from roost.client.base import Verbs
from roost.connection import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from roost.views.hosts import Host


class HostVerbs(Verbs):
    def host_add(self, name: str, destination: str, options: Sequence[str] = ()) -> Host:
        """Follow the roost of another machine over SSH. Its sessions are then `NAME/SESSION` in every method."""
        body = {"name": name, "destination": destination, "options": list(options), "env": self._env}
        return self._api.call("POST", "/hosts", body)

    def hosts(self) -> list[Host]:
        """List the hosts that are followed, and whether each is connected."""
        return self._api.call("GET", "/hosts")

    def host_rm(self, name: str) -> Host:
        """Stop following a host. Its agents keep running."""
        return self._api.call("DELETE", f"/hosts/{quoted(name)}")

"""An HTTP client for a host's API, through the local socket of its SSH tunnel."""

import asyncio
import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import httpx

from roost import views
from roost.core.hosts import Host, qualified_error, upgrade_advice
from roost.core.signals import Json
from roost.core.versions import version_key
from roost.errors import SEE_THE_SCHEMA, BadGateway, RoostError
from roost.hosts import replies
from roost.hosts.ssh import Tunnel, incompatible, unreachable
from roost.version import VERSION

# A host sends an update at least every five seconds, so a longer silence means that it or the link is dead.
SILENCE_TIMEOUT = 15.0


@dataclass(frozen=True)
class Reply:
    status: int
    value: Any  # with `HOST/` in front of names and ids
    event: int  # the id of the host's latest event when it replied


class HostClient:
    def __init__(self, host: Host, tunnel: Tunnel) -> None:
        self._host, self.tunnel = host, tunnel
        self.version = str(tunnel.daemon["version"])
        transport = httpx.AsyncHTTPTransport(uds=tunnel.socket, verify=False, limits=httpx.Limits(keepalive_expiry=2))
        headers = {"user-agent": "roost-host", "roost-follower": VERSION, "content-type": "application/json"}
        self._http = httpx.AsyncClient(
            base_url="http://roost/v1", transport=transport, headers=headers, timeout=None, trust_env=False
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    def require(self, version: str, feature: str) -> None:
        """Raise if the host is older than `version`. This is for requests that it would misread rather than refuse."""
        if version_key(self.version) < version_key(version):
            raise self._incompatible(f"{feature} needs roost {version}")

    async def request(self, method: str, path: str, body: object, shape: object) -> Reply:
        """Send a request, and parse its reply as `shape`. It needs no timeout, as a silent host's tunnel is closed."""
        if self._http.is_closed:
            raise self._connection_lost()
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        try:
            response = await self._http.request(method, path, content=content)
        except httpx.HTTPError:
            raise self._connection_lost() from None
        value = {"error": self._error_in(response)} if response.is_error else self._parse(shape, response.text)
        return Reply(response.status_code, value, int(response.headers.get("roost-event", 0)))

    async def updates(self, since: int | None) -> AsyncGenerator[views.Update]:
        """Yields the host's updates after this event id, and raises when the connection is lost."""
        path = "/updates" if since is None else f"/updates?since={since}"
        try:
            async with self._http.stream("GET", path, timeout=SILENCE_TIMEOUT) as response:
                if response.status_code == 404:
                    raise self._incompatible(f"it is version {self.version}, which cannot be followed")
                if response.status_code != 200:
                    await response.aread()
                    error = self._error_in(response)
                    raise BadGateway("host_failed", error["message"], error["hint"])
                async for line in response.aiter_lines():
                    if line.startswith("data: "):
                        yield self._parse(views.Update, line.removeprefix("data: "))
        except httpx.TimeoutException:
            raise unreachable(self._host, f"it has been silent for {SILENCE_TIMEOUT:g} seconds") from None
        except httpx.HTTPError:
            await asyncio.sleep(0.1)  # gives ssh time to print the reason
        raise self._connection_lost()

    def _parse(self, shape: object, text: str) -> Any:
        try:
            return replies.parse(shape, json.loads(text), self._host.name)
        except replies.IncompatibleReply as field:
            raise self._incompatible(f"it is version {self.version}, whose {field} differs") from None
        except (ValueError, RecursionError):
            raise self._incompatible("its reply is not JSON") from None

    def _error_in(self, response: httpx.Response) -> Json:
        """Returns the error in a response. Only valid routes are relayed, so a missing one means another version."""
        error = qualified_error(self._host.name, self._parse(views.Failure, response.text)["error"])
        if error["hint"] == SEE_THE_SCHEMA and self.version != VERSION:
            if response.status_code in (404, 405):
                raise self._incompatible("it does not know this request")
            error["hint"] = f"It may not know this option. {upgrade_advice(self._host.name, self.version, VERSION)}"
        return error

    def _incompatible(self, cause: str) -> RoostError:
        return incompatible(self._host, self.version, cause)

    def _connection_lost(self) -> RoostError:
        reason = self.tunnel.last_error
        return unreachable(self._host, f"the link broke ({reason})" if reason else "the link broke")

"""A host's API, at the near end of its tunnel."""

import asyncio
import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import TypeAdapter, ValidationError

from roost import views
from roost.core.hosts import Host
from roost.errors import RoostError
from roost.hosts.ssh import Tunnel, incompatible, unreachable

# A host says something every five seconds. One that is frozen, or behind a dead link, does not.
SILENCE = 15.0
_UPDATE = TypeAdapter(views.Update)


@dataclass(frozen=True)
class Reply:
    status: int
    value: Any
    event: int  # the host's latest, as it replied


class Wire:
    def __init__(self, host: Host, tunnel: Tunnel) -> None:
        self._host, self.tunnel = host, tunnel
        transport = httpx.AsyncHTTPTransport(uds=tunnel.socket, verify=False, limits=httpx.Limits(keepalive_expiry=2))
        headers = {"user-agent": "roost-host", "content-type": "application/json"}
        self._http = httpx.AsyncClient(
            base_url="http://roost/v1", transport=transport, headers=headers, timeout=None, trust_env=False
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def request(self, method: str, path: str, body: object) -> Reply:
        """It has no time limit of its own: the tunnel of a host that falls silent is closed."""
        if self._http.is_closed:
            raise self._broken()
        try:
            response = await self._http.request(method, path, content=None if body is None else json.dumps(body))
            return Reply(response.status_code, response.json(), int(response.headers.get("roost-event", 0)))
        except httpx.HTTPError:
            raise self._broken() from None
        except ValueError:
            raise incompatible(self._host, "its reply is not JSON") from None

    async def updates(self, since: int | None) -> AsyncGenerator[views.Update]:
        path = "/updates" if since is None else f"/updates?since={since}"
        try:
            async with self._http.stream("GET", path, timeout=SILENCE) as response:
                if response.status_code != 200:
                    raise incompatible(self._host, f"it is version {self.tunnel.daemon['version']}, and shares nothing")
                async for line in response.aiter_lines():
                    if line.startswith("data: "):
                        yield self._read(line.removeprefix("data: "))
        except httpx.TimeoutException:
            raise unreachable(self._host, f"it has been silent for {SILENCE:g} seconds") from None
        except httpx.HTTPError:
            await asyncio.sleep(0.1)  # for ssh to say why
        raise self._broken()

    def _read(self, text: str) -> views.Update:
        try:
            return _UPDATE.validate_json(text)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise incompatible(
                self._host, f"it is version {self.tunnel.daemon['version']}, whose {place} differs"
            ) from None

    def _broken(self) -> RoostError:
        said = self.tunnel.last_words
        return unreachable(self._host, f"the link broke ({said})" if said else "the link broke")

"""Calls to the HTTP server in one opencode's terminal. Only a running link imports this, since httpx is large."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import httpx

from roost.agents import json_fields
from roost.agents.opencode.arguments import HOST, USER
from roost.core.signals import Json
from roost.errors import RoostError
from roost.system.spool import json_values

# Its first answers wait for the project to load, which takes over ten seconds on a busy machine.
REQUEST_TIMEOUT = 30.0
# It sends a heartbeat every ten seconds.
STREAM_TIMEOUT = 25.0
FIRST_PAGE, LATER_PAGES = 4, 50


def path(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)


class ApiClient:
    def __init__(self, port: int, password: str) -> None:
        self._client = httpx.AsyncClient(
            base_url=f"http://{HOST}:{port}",
            auth=(USER, password),
            trust_env=False,  # no proxy may see the password
            verify=False,  # nothing here is TLS, and loading certificates is slow
            timeout=None,
            # A busy opencode closes a connection as idle with a request already waiting on it.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    async def close(self) -> None:
        await self._client.aclose()

    def set_folder(self, folder: str) -> None:
        """The server keeps the statuses, asks and events of each folder apart, and by default tells of its first."""
        self._client.params = httpx.QueryParams(directory=folder)

    async def table(self, route: str) -> Json:
        found: Json = _body(await self._call("GET", route), dict)
        return found

    async def tables(self, route: str, **query: str | int) -> list[Json]:
        return _tables(await self._call("GET", route, params=query))

    async def post(self, route: str, body: Json, *, timeout: float | None = REQUEST_TIMEOUT) -> Any:
        response = await self._call("POST", route, timeout, json=body)
        return next(iter(json_values(response.text)), None)

    async def messages(self, session: str, since: float) -> list[Json]:
        """Oldest first, and reaching back to that time at least."""
        found: list[Json] = []
        query: Json = {"limit": FIRST_PAGE}
        while True:
            response = await self._call("GET", path("session", session, "message"), params=query)
            found = [*(page := _tables(response)), *found]
            oldest = json_fields.table(json_fields.table(page[0], "info"), "time") if page else {}
            cursor = response.headers.get("x-next-cursor")
            if (json_fields.number(oldest, "created") or 0) < since * 1000 or cursor in (None, query.get("before")):
                return found
            query = {"limit": LATER_PAGES, "before": cursor}

    async def events(self) -> AsyncIterator[Json]:
        try:
            async with self._client.stream("GET", "/event", timeout=STREAM_TIMEOUT) as response:
                _require_success(response)
                async for line in response.aiter_lines():
                    # Lines also break at characters that JSON may hold, and such an event only wakes the link.
                    if line.startswith("data:"):
                        yield next((value for value in json_values(line[5:]) if isinstance(value, dict)), {})
        except httpx.HTTPError:
            raise _no_answer() from None

    async def _call(
        self, method: str, route: str, timeout: float | None = REQUEST_TIMEOUT, **more: Any
    ) -> httpx.Response:
        try:
            async with asyncio.timeout(timeout):
                response = await self._client.request(method, route, **more)
        except (httpx.HTTPError, TimeoutError):
            raise _no_answer() from None
        _require_success(response)
        return response


class UnknownToServer(RoostError):
    """It knows no such route, conversation or request."""


def _require_success(response: httpx.Response) -> None:
    if not response.is_success:
        kind = UnknownToServer if response.status_code == 404 else RoostError
        raise kind(
            "not_taken", f"opencode answered {response.url.path} with {response.status_code}", "Attach and look."
        )


def _tables(response: httpx.Response) -> list[Json]:
    return [item for item in _body(response, list) if isinstance(item, dict)]


def _body(response: httpx.Response, kind: type) -> Any:
    if not isinstance(body := next(iter(json_values(response.text)), None), kind):
        raise RoostError("not_taken", f"opencode answered {response.url.path} in a shape that roost does not know")
    return body


def _no_answer() -> RoostError:
    return RoostError("not_taken", "opencode's server does not answer", "Attach and look.")

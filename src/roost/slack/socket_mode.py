"""The connection by which Slack reaches roost. Nothing listens on the network."""

import asyncio
import contextlib
import logging
import sys
import time
from collections.abc import Callable
from typing import Any

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from roost import tls, waiting
from roost.core.slack import Heard
from roost.errors import RoostError
from roost.slack import hearing
from roost.slack.calls import OPEN_SOCKET, TIMEOUT, Calls, Failure, cause_of, proxy_for
from roost.slack.problems import Problems

log = logging.getLogger("roost.slack")
# A connection that is dropped at once must not be opened again in a tight loop.
SHORTEST_LIFE = 1.0


class _LastError(logging.Logger):
    """The SDK tells only its logger why it cannot connect. This one logs nothing, and keeps that error."""

    def __init__(self) -> None:
        super().__init__("slack_sdk", logging.CRITICAL)
        self.latest: BaseException | None = None

    def exception(self, *args: Any, **options: Any) -> None:
        self.latest = sys.exception()


class _Connection(SocketModeClient):
    """One connection. The SDK's own reconnecting leaves a gap, and hides a bad token behind endless retries."""

    def __init__(self, url: str, journal: Callable[[Heard], None]) -> None:
        self.errors = _LastError()
        super().__init__("", logger=self.errors)
        self.web_client.ssl = tls.context()
        self.wss_uri, self.proxy, self._journal = url, proxy_for(url), journal
        self.is_ending = asyncio.Event()
        self.socket_mode_request_listeners.append(self._receive)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.is_ending.set()

    async def _receive(self, client: Any, request: SocketModeRequest) -> None:
        """What cannot be journaled is not acknowledged, so Slack sends it again."""
        try:
            if heard := hearing.from_envelope(request.type, request.envelope_id, request.payload, time.time()):
                self._journal(heard)
        except Exception:
            log.exception("cannot take an event from Slack")
        else:
            await self.send_socket_mode_response({"envelope_id": request.envelope_id})


class SocketMode:
    def __init__(
        self, calls: Calls, problems: Problems, journal: Callable[[Heard], None], on_open: Callable[[], None]
    ) -> None:
        self._calls, self._problems, self._journal, self._on_open = calls, problems, journal, on_open
        self._current: _Connection | None = None
        self.has_tried = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self._current is not None and not self._current.is_ending.is_set()

    async def run(self) -> None:
        """Slack warns before it closes a connection, and the next is opened before that one is let go."""
        try:
            while True:
                if opened := await self._opened():
                    old, self._current = self._current, opened
                    self._on_open()
                    await _close(old)
                self.has_tried.set()
                await asyncio.sleep(SHORTEST_LIFE)
                if opened:
                    await opened.is_ending.wait()
        finally:
            await _close(self._current)

    def reopen(self) -> None:
        if self._current:
            self._current.is_ending.set()

    async def _opened(self) -> _Connection | None:
        try:
            connection = _Connection((await self._calls.call(OPEN_SOCKET))["url"], self._journal)
        except Failure as failure:
            if failure.cause == "refusal":
                self._fail(failure.message)
            return None
        try:
            async with asyncio.timeout(TIMEOUT):
                await connection.connect()  # type: ignore[no-untyped-call]
        except BaseException as error:
            await _close(connection)
            if not isinstance(error, TimeoutError):
                raise
            cause = cause_of(connection.errors.latest)
            self._fail("Slack's WebSocket cannot be opened" + (f": {cause}" if cause else ""), connection.errors.latest)
            return None
        self._problems.clear("socket")
        return connection

    def _fail(self, message: str, error: BaseException | None = None) -> None:
        self._calls.pace.failed(OPEN_SOCKET, "", time.monotonic())
        hint = "Is Socket Mode on in the app's settings, and does the network allow WebSockets?"
        self._problems.report("socket", RoostError("slack_failed", message, tls.HINT if tls.rejection(error) else hint))


async def _close(connection: _Connection | None) -> None:
    if connection:
        with contextlib.suppress(OSError):
            await waiting.at_most(1, connection.disconnect())  # type: ignore[no-untyped-call]
        await connection.close()  # type: ignore[no-untyped-call]

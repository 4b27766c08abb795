"""The outgoing WebSocket over which Slack delivers events, so that roost need not listen on the network."""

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
from roost.errors import RoostError
from roost.slack import incoming
from roost.slack.web_api import OPEN_SOCKET, TIMEOUT, SlackError, WebApi, connection_failure_reason, proxy_for
from roost.store.slack import IncomingEvent

log = logging.getLogger("roost.slack")
# Prevents a tight loop when every connection is dropped at once.
MIN_RECONNECT_INTERVAL = 1.0


class _ErrorRecorder(logging.Logger):
    """A logger that only keeps the latest exception, since the SDK reports connection errors nowhere else."""

    def __init__(self) -> None:
        super().__init__("slack_sdk", logging.CRITICAL)
        self.latest: BaseException | None = None

    def exception(self, *args: Any, **options: Any) -> None:
        self.latest = sys.exception()


class _SocketConnection(SocketModeClient):
    """One connection that never reconnects by itself.

    The SDK's own reconnection leaves a gap between connections, and hides a bad token behind endless retries.
    """

    def __init__(self, url: str, store: Callable[[IncomingEvent], None]) -> None:
        self.errors = _ErrorRecorder()
        super().__init__("", logger=self.errors)
        self.web_client.ssl = tls.context()
        self.wss_uri, self.proxy, self._store = url, proxy_for(url), store
        self.is_ending = asyncio.Event()
        self.socket_mode_request_listeners.append(self._receive)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.is_ending.set()

    async def _receive(self, client: Any, request: SocketModeRequest) -> None:
        """Acknowledge an event only once it is stored, so that Slack redelivers one that could not be."""
        try:
            if event := incoming.from_envelope(request.type, request.envelope_id, request.payload, time.time()):
                self._store(event)
        except Exception:
            log.exception("cannot take an event from Slack")
        else:
            await self.send_socket_mode_response({"envelope_id": request.envelope_id})


class SocketMode:
    def __init__(self, api: WebApi, store: Callable[[IncomingEvent], None], on_open: Callable[[], None]) -> None:
        self._api, self._problems, self._store, self._on_open = api, api.problems, store, on_open
        self._current: _SocketConnection | None = None
        self.has_tried = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self._current is not None and not self._current.is_ending.is_set()

    async def run(self) -> None:
        """Stay connected. When Slack warns that it will close a connection, the next is opened before that happens."""
        try:
            while True:
                if opened := await self._connect():
                    old, self._current = self._current, opened
                    self._on_open()
                    await _close(old)
                self.has_tried.set()
                await asyncio.sleep(MIN_RECONNECT_INTERVAL)
                if opened:
                    await opened.is_ending.wait()
        finally:
            await _close(self._current)

    def reopen(self) -> None:
        if self._current:
            self._current.is_ending.set()

    async def _connect(self) -> _SocketConnection | None:
        try:
            connection = _SocketConnection((await self._api.call(OPEN_SOCKET))["url"], self._store)
        except SlackError as failure:
            if failure.kind == "refusal":
                self._report_failure(failure.message)
            return None
        try:
            async with asyncio.timeout(TIMEOUT):
                await connection.connect()  # type: ignore[no-untyped-call]
        except BaseException as error:
            await _close(connection)
            if not isinstance(error, TimeoutError):
                raise
            cause = connection_failure_reason(connection.errors.latest)
            message = "Slack's WebSocket cannot be opened" + (f": {cause}" if cause else "")
            self._report_failure(message, connection.errors.latest)
            return None
        self._problems.clear("socket")
        return connection

    def _report_failure(self, message: str, error: BaseException | None = None) -> None:
        self._api.limiter.record_failure(OPEN_SOCKET, "", time.monotonic())
        hint = "Is Socket Mode on in the app's settings, and does the network allow WebSockets?"
        problem = RoostError("slack_failed", message, tls.HINT if tls.rejection_reason(error) else hint)
        self._problems.report("socket", problem)


async def _close(connection: _SocketConnection | None) -> None:
    if connection:
        with contextlib.suppress(OSError):
            await waiting.at_most(1, connection.disconnect())  # type: ignore[no-untyped-call]
        await connection.close()  # type: ignore[no-untyped-call]

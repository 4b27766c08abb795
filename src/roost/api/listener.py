"""An HTTP server on one listening socket, within its share of the daemon's open files.

It uses uvicorn's protocols without uvicorn's server, which accepts connections until no file can be opened, cannot
change its socket, and has a tick that alone costs a quarter of a percent of a core.
"""

import asyncio
import logging
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.server import ServerState

from roost.api.calls import BEGIN_WAIT
from roost.open_file_budget import PORT_SHARE, Admission, Capacity

log = logging.getLogger(__name__)
# How long a request's handler gets to clean up after its connection is closed.
CLEANUP_TIMEOUT = 1.0
# Connections beyond the limit queue in the kernel, where they use none of the daemon's open files.
BACKLOG = 2048
CAPACITY_POLL_INTERVAL = 0.01
# After this long at the limit, connections with no request in progress are closed.
IDLE_TIMEOUT = 2.0
ACCEPT_RETRY_DELAY = 0.1


class Listener:
    def __init__(self, app: ASGIApp, *, share: float = PORT_SHARE, **options: Any) -> None:
        self._app, self._capacity, self._state = app, Capacity(share), ServerState()
        self._config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, access_log=False, **options)
        self._config.load()
        self._accepting: asyncio.Task[None] | None = None

    async def open(self, listening: socket.socket) -> None:
        """Serve on this socket, in place of any earlier one. Connections that are open stay so."""
        listening.setblocking(False)
        listening.listen(BACKLOG)
        await self._stop_accepting()
        self._accepting = asyncio.create_task(self._accept(listening))
        self._accepting.add_done_callback(lambda _: listening.close())

    async def close(self) -> None:
        """Close every connection, which ends streams and waits. Other work, such as a launch, is left to finish."""
        await self._stop_accepting()
        for connection in list(self._state.connections):
            connection.transport.abort()
        if self._state.tasks:
            await asyncio.wait(self._state.tasks, timeout=CLEANUP_TIMEOUT)

    async def cut_off(self) -> None:
        """Close every connection and cancel every request. Replies that are already written are still sent."""
        await self._stop_accepting()
        for connection in list(self._state.connections):
            connection.transport.close()
        logging.getLogger("uvicorn.error").disabled = True  # it would log a traceback for each
        for task in list(self._state.tasks):
            task.cancel()
        await asyncio.gather(*self._state.tasks, return_exceptions=True)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        with Admission(self._capacity) as admission:
            await self._app({**scope, BEGIN_WAIT: admission.begin_wait}, receive, send)

    async def _accept(self, listening: socket.socket) -> None:
        loop, is_failing = asyncio.get_running_loop(), False
        while True:
            await self._wait_for_capacity()
            try:
                connection, _ = await loop.sock_accept(listening)
                await loop.connect_accepted_socket(self._protocol, connection)
                is_failing = False
            except OSError as error:
                if not is_failing:
                    log.warning("cannot accept a connection, and keeps trying: %s", error)
                is_failing = True
                await asyncio.sleep(ACCEPT_RETRY_DELAY)

    async def _wait_for_capacity(self) -> None:
        waited = 0.0
        while len(self._state.connections) >= self._capacity.connections:
            await asyncio.sleep(CAPACITY_POLL_INTERVAL)
            if (waited := waited + CAPACITY_POLL_INTERVAL) > IDLE_TIMEOUT:
                waited = 0.0
                for connection in list(self._state.connections):
                    if isinstance(connection, self._config.http_protocol_class):  # and so no WebSocket
                        connection.shutdown()  # which lets a request in progress finish

    def _protocol(self) -> asyncio.Protocol:
        return self._config.http_protocol_class(config=self._config, server_state=self._state, app_state={})  # type: ignore[call-arg]

    async def _stop_accepting(self) -> None:
        if accepting := self._accepting:
            accepting.cancel()
            await asyncio.wait([accepting])

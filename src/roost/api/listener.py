"""A server on a TCP port, beside the daemon's own."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator
from typing import Any

import uvicorn
from starlette.types import ASGIApp

# Long enough for whatever was serving a connection to clear up after it.
TIDYING = 1.0


class Listener(uvicorn.Server):
    """Like the daemon's own server it has no tick, and it leaves the signals to that one."""

    def __init__(self, app: ASGIApp, **options: Any) -> None:
        super().__init__(uvicorn.Config(app, lifespan="off", log_config=None, access_log=False, **options))
        self._is_open, self._is_closing = asyncio.Event(), asyncio.Event()

    async def open(self, listening: socket.socket) -> None:
        self._serving = asyncio.create_task(self.serve([listening]))
        self._serving.add_done_callback(lambda _: self._is_open.set())
        await self._is_open.wait()
        if self._serving.done():
            self._serving.result()

    async def close(self) -> None:
        self._is_closing.set()
        await self._serving

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        self._is_open.set()
        await self._is_closing.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Streams and waits end with their connections. Other work, such as a launch, is left to finish."""
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=TIDYING)

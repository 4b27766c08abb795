"""The TCP port. Nothing here is imported until the board is turned on."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator

import uvicorn

from roost.api import app
from roost.operations.context import Runtime
from roost.operations.web import Board
from roost.web import page, routes
from roost.web.gate import Gate
from roost.web.keys import Keys
from roost.web.sockets import PATIENCE

LARGEST_FRAME = 1024 * 1024
# Long enough for each terminal to give its window back.
TIDYING = 1.0


class Listener(uvicorn.Server):
    """Like the daemon's own server it has no tick, and it leaves the signals to that one."""

    def __init__(self, runtime: Runtime, token: str, board: Board) -> None:
        self.keys = Keys(token, runtime.services.home.path)
        api = app.create(runtime, board)
        api.include_router(routes.router, include_in_schema=False)
        config = uvicorn.Config(
            Gate(self.keys, runtime.services.settings, page=page.create(self.keys), api=api),
            ws="websockets-sansio",
            ws_max_size=LARGEST_FRAME,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            access_log=False,
        )
        super().__init__(config)
        self._is_open, self._is_closing = asyncio.Event(), asyncio.Event()

    async def open(self, listening: socket.socket) -> None:
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # with which the kernel drops whoever has stopped reading
            listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(PATIENCE * 1000))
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
        """Streams and terminals end with their connections. Other work, such as a launch, is left to finish."""
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=TIDYING)

"""The board's TCP port. Nothing here is imported until the board is turned on."""

import socket

from roost.api import app
from roost.api.listener import Listener
from roost.operations import slack
from roost.operations.context import Runtime
from roost.operations.web import Board
from roost.web import page, routes
from roost.web.gate import Gate
from roost.web.keys import Keys
from roost.web.sockets import PATIENCE

LARGEST_FRAME = 1024 * 1024


class Port(Listener):
    def __init__(self, runtime: Runtime, token: str, board: Board, slack: slack.Switch) -> None:
        self.keys = Keys(token)
        api = app.create(runtime, runtime.plugins, board, slack)
        api.include_router(routes.router, include_in_schema=False)
        services = runtime.services
        gate = Gate(self.keys, services.settings, services.home.path, page=page.create(self.keys), api=api)
        super().__init__(gate, ws="websockets-sansio", ws_max_size=LARGEST_FRAME, ws_per_message_deflate=False)

    async def open(self, listening: socket.socket) -> None:
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # with which the kernel drops whoever has stopped reading
            listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(PATIENCE * 1000))
        await super().open(listening)

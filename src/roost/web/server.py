"""The HTTP server on the board's TCP port. It is imported only when the board is turned on."""

import socket

from roost.api import app
from roost.api.listener import Listener
from roost.operations import slack
from roost.operations.context import Runtime
from roost.operations.daemon_control import WebBoardControl
from roost.web import page, routes
from roost.web.access_control import AccessControl
from roost.web.tokens import BoardTokens
from roost.web.websocket import SEND_TIMEOUT

MAX_FRAME_BYTES = 1024 * 1024


class BoardServer(Listener):
    def __init__(self, runtime: Runtime, token: str, board: WebBoardControl, slack: slack.BridgeControl) -> None:
        self.tokens = BoardTokens(token)
        api = app.create(runtime, runtime.plugins, board, slack)
        api.include_router(routes.router, include_in_schema=False)
        services = runtime.services
        guarded = AccessControl(
            self.tokens, services.settings, services.home.path, page=page.create(self.tokens), api=api
        )
        super().__init__(guarded, ws="websockets-sansio", ws_max_size=MAX_FRAME_BYTES, ws_per_message_deflate=False)

    async def open(self, listening: socket.socket) -> None:
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # makes the kernel drop a client that has stopped reading
            listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(SEND_TIMEOUT * 1000))
        await super().open(listening)

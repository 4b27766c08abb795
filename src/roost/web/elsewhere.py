"""The terminal of a session on another host: frames are passed both ways, and its own daemon does the rest."""

from urllib.parse import quote

from fastapi import WebSocket

from roost.errors import RoostError
from roost.web import sockets


async def join(socket: WebSocket, path: str, name: str) -> None:
    """`path` is the near end of the tunnel to that host."""
    from websockets.asyncio.client import unix_connect
    from websockets.exceptions import ConnectionClosed, WebSocketException

    async def show() -> None:
        async for frame in far:
            await (socket.send_bytes(frame) if isinstance(frame, bytes) else socket.send_text(frame))

    async def listen() -> None:
        while (frame := await socket.receive())["type"] == "websocket.receive":
            await far.send(frame["text"] if frame.get("bytes") is None else frame["bytes"])

    try:
        async with unix_connect(path, f"ws://roost/board/terminal/{quote(name, safe='')}", compression=None) as far:
            await sockets.until_one_ends(show(), listen())
    except WebSocketException as error:
        if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code == sockets.REFUSED:
            raise RoostError("host_failed", error.rcvd.reason) from None
        raise TimeoutError from None  # on which the page connects again

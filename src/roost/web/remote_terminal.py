"""Relays a terminal's WebSocket frames between the page and the daemon of the host that runs the session."""

from urllib.parse import quote

from fastapi import WebSocket

from roost.errors import BadGateway
from roost.web import websocket


async def relay(socket: WebSocket, path: str, name: str) -> None:
    """Relay until either side closes. `path` is the local socket of the SSH tunnel to that host."""
    from websockets.asyncio.client import unix_connect
    from websockets.exceptions import ConnectionClosed, WebSocketException

    async def relay_output() -> None:
        async for frame in remote:
            await (socket.send_bytes(frame) if isinstance(frame, bytes) else socket.send_text(frame))

    async def relay_input() -> None:
        while (frame := await socket.receive())["type"] == "websocket.receive":
            await remote.send(frame["text"] if frame.get("bytes") is None else frame["bytes"])

    try:
        async with unix_connect(path, f"ws://roost/board/terminal/{quote(name, safe='')}", compression=None) as remote:
            await websocket.until_one_ends(relay_output(), relay_input())
    except WebSocketException as error:
        if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code == websocket.REFUSED:
            raise BadGateway("host_failed", error.rcvd.reason) from None
        raise TimeoutError from None  # this closes the socket with a code that makes the page reconnect

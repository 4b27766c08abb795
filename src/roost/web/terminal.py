"""A terminal over a WebSocket. Binary frames are what is drawn and typed, and text frames are JSON about it."""

import asyncio
from typing import Annotated

from fastapi import WebSocket
from pydantic import Field

from roost.api.calls import Body
from roost.operations.viewing import Size, Viewer
from roost.web import sockets

# With this much sent and not yet drawn, reading stops. tmux then skips ahead, so a flood piles up nowhere.
MOST_UNDRAWN = 128 * 1024
# A window that changes size is drawn again, so its size is looked at only after output, and at most this often.
LOOK_INTERVAL = 0.5
# In a smaller window, agents' dialogs no longer fit and messages are held.
SMALLEST, LARGEST = Size(40, 20), Size(500, 200)


class Note(Body):
    drawn: Annotated[int, Field(ge=0)] = 0  # bytes, since the last such note
    fit: Size | None = None  # null gives the window back


class Relay:
    def __init__(self, socket: WebSocket, viewer: Viewer) -> None:
        self._socket, self._viewer = socket, viewer
        self._undrawn, self._was_drawn = 0, asyncio.Event()
        self._wish: Size | None = None
        self._should_look = asyncio.Event()
        self._told: tuple[Size, bool] | None = None

    async def run(self) -> None:
        await self._arrange()
        await sockets.until_one_ends(self._show(), self._listen(), self._follow_size())

    async def _show(self) -> None:
        while output := await self._viewer.read():
            self._should_look.set()
            self._undrawn += len(output)
            async with asyncio.timeout(sockets.PATIENCE):
                await self._socket.send_bytes(output)
                while self._undrawn > MOST_UNDRAWN:
                    self._was_drawn.clear()
                    await self._was_drawn.wait()

    async def _listen(self) -> None:
        while (frame := await self._socket.receive())["type"] == "websocket.receive":
            if (keys := frame.get("bytes")) is not None:
                await self._viewer.write(keys)
                continue
            note = Note.model_validate_json(frame["text"])
            self._undrawn = max(0, self._undrawn - note.drawn)
            self._was_drawn.set()
            if "fit" in note.model_fields_set:
                self._wish = _bounded(note.fit) if note.fit else None
                self._should_look.set()

    async def _follow_size(self) -> None:
        while await self._should_look.wait():
            self._should_look.clear()
            await self._arrange()
            await asyncio.sleep(LOOK_INTERVAL)

    async def _arrange(self) -> None:
        size, is_shared = await self._viewer.update_size(self._wish)
        if (size, is_shared) != self._told:
            self._told = size, is_shared
            await self._socket.send_json({"columns": size.columns, "rows": size.rows, "shared": is_shared})


def _bounded(size: Size) -> Size:
    columns = min(max(size.columns, SMALLEST.columns), LARGEST.columns)
    return Size(columns, min(max(size.rows, SMALLEST.rows), LARGEST.rows))

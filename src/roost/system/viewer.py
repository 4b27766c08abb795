"""A tmux client on a terminal of its own, for someone who looks at a launch from elsewhere."""

import asyncio
import contextlib
import os
import signal
import termios
from collections.abc import Callable
from typing import NamedTuple, Self

from roost.system.tmux import Tmux, TmuxError

CHUNK = 65_536
STATUS_LINES = 1


class Size(NamedTuple):
    columns: int
    rows: int


class Viewer:
    """It takes the window's size and has no say in it, except by `arrange` while it is alone."""

    def __init__(self, tmux: Tmux, launch: str) -> None:
        self._tmux, self._launch = tmux, launch
        self._borrowed_from: Size | None = None
        self._client: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        size, _ = await self._look()
        self._terminal, theirs = os.openpty()
        try:
            os.set_blocking(self._terminal, False)
            self._take(size)
            self._client = await asyncio.create_subprocess_exec(
                *self._tmux.attach_command(self._launch),
                *("-f", "ignore-size"),
                stdin=theirs,
                stdout=theirs,
                stderr=theirs,
                env=self._tmux.env | {"TERM": "xterm-256color"},
                start_new_session=True,
            )
        except BaseException:
            os.close(self._terminal)
            raise
        finally:
            os.close(theirs)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._signal(signal.SIGKILL)
        os.close(self._terminal)
        if self._client:
            await self._client.wait()
        if self._borrowed_from:
            with contextlib.suppress(TmuxError):
                if not (await self._look())[1]:
                    await self._tmux.resize(self._launch, *self._borrowed_from)

    async def read(self) -> bytes:
        """What tmux draws next, or nothing once it has let go."""
        loop = asyncio.get_running_loop()
        await self._until_ready(loop.add_reader, loop.remove_reader)
        try:
            return os.read(self._terminal, CHUNK)
        except OSError:
            return b""

    async def write(self, keys: bytes) -> None:
        loop = asyncio.get_running_loop()
        while keys:
            await self._until_ready(loop.add_writer, loop.remove_writer)
            with contextlib.suppress(BlockingIOError):
                keys = keys[os.write(self._terminal, keys) :]

    async def arrange(self, wish: Size | None) -> tuple[Size, bool]:
        """Follow the window, or resize it if nobody else looks. Returns its size, and whether it is shared."""
        size, is_shared = await self._look()
        wanted = size if is_shared else wish or self._borrowed_from or size
        self._take(wanted)
        if wanted != size:
            self._borrowed_from = self._borrowed_from or size
            await self._tmux.resize(self._launch, *wanted)
        if not wish and not is_shared:
            self._borrowed_from = None
        return wanted, is_shared

    async def _look(self) -> tuple[Size, bool]:
        columns, rows, clients = await self._tmux.window(self._launch)
        own = self._client.pid if self._client else None
        return Size(columns, rows), any(client != own for client in clients)

    def _take(self, size: Size) -> None:
        wanted = (size.rows + STATUS_LINES, size.columns)
        if termios.tcgetwinsize(self._terminal) != wanted:
            termios.tcsetwinsize(self._terminal, wanted)
            self._signal(signal.SIGWINCH)  # this is not its controlling terminal, so the kernel sends none

    def _signal(self, number: signal.Signals) -> None:
        if self._client and self._client.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._client.pid, number)

    async def _until_ready(self, watch: Callable[[int, Callable[[], None]], None], stop: Callable[[int], bool]) -> None:
        ready = asyncio.Event()
        watch(self._terminal, ready.set)
        try:
            await ready.wait()
        finally:
            stop(self._terminal)

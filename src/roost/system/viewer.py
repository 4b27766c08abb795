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
VIEWER_FLAG = "ignore-size"


class Size(NamedTuple):
    columns: int
    rows: int


class Loan(NamedTuple):
    """Kept in the window's options, so that it outlasts the viewer and the daemon. tmux.conf reads them too."""

    own_size: Size
    borrower: int  # the process of the client that wishes for another size, or 0


class Window(NamedTuple):
    size: Size
    clients: set[int]
    has_terminal: bool  # a client that is no viewer, and so decides the size
    loan: Loan | None


class Viewer:
    """It takes the window's size and has no say in it, except by `arrange` while it is alone."""

    def __init__(self, tmux: Tmux, launch: str) -> None:
        self._tmux, self._launch = tmux, launch
        self._run, self._target = tmux.run, f"={launch}:"
        self._client: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        window = await self._look()
        # This client brings the borrowed size along, even if the loan has ended by the time that it attaches.
        renewal = [";", *self._recording(window.loan)] if window.loan else []
        attaching = await self._tmux.attach_command(self._launch)
        self._terminal, theirs = os.openpty()
        try:
            os.set_blocking(self._terminal, False)
            self._take(window.size)
            self._client = await asyncio.create_subprocess_exec(
                *attaching,
                *("-f", VIEWER_FLAG, *renewal),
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
        with contextlib.suppress(TmuxError):
            await self._run("set-hook", "-R", "-t", self._target, "client-detached")  # in case the kill ran no hook
            # The viewers that stay look at the window only when something is drawn.
            for client in (await self._run("list-clients", "-t", self._target, "-F", "#{client_name}")).split():
                with contextlib.suppress(TmuxError):
                    await self._run("refresh-client", "-t", client)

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
            try:
                keys = keys[os.write(self._terminal, keys) :]
            except BlockingIOError:
                continue
            except OSError:  # once tmux has let go, Linux drops the keys and macOS refuses them
                return

    async def arrange(self, wish: Size | None) -> tuple[Size, bool]:
        """Follow the window, resize it if nobody else looks, or give its size back if nobody wishes for another.

        Returns its size, and whether it is shared.
        """
        window, me = await self._look(), self._client.pid if self._client else 0
        others = window.clients - {me}
        if me not in window.clients or window.has_terminal:
            self._take(window.size)
            return window.size, bool(others)
        loan: Loan | None
        if wish and not others:
            wanted, loan = wish, Loan(window.loan.own_size if window.loan else window.size, me)
        elif window.loan and window.loan.borrower not in (window.clients if wish else others):
            # It is kept while other viewers, whose terminals tmux would follow, may still have the borrowed size.
            wanted, loan = window.loan.own_size, Loan(window.loan.own_size, 0) if others else None
        else:
            wanted, loan = window.size, window.loan
        if loan and loan != window.loan:
            await self._run(*self._recording(loan))
        self._take(wanted)
        if wanted != window.size:
            await self._resize(wanted)
        if window.loan and not loan:
            await self._run("set-option", "-wu", "-t", self._target, "@own_columns")
        return wanted, bool(others)

    async def _look(self) -> Window:
        about = "#{window_width} #{window_height} #{?@own_columns,#{@own_columns} #{@own_rows} #{@borrower},}"
        listing = ["list-clients", "-t", self._target, "-F", "#{client_pid} #{client_flags}"]
        window, *clients = (await self._run("display", "-p", "-t", self._target, about, ";", *listing)).splitlines()
        columns, rows, *loan = map(int, window.split())
        return Window(
            Size(columns, rows),
            {int(client.split()[0]) for client in clients},
            has_terminal=any(VIEWER_FLAG not in client for client in clients),
            loan=Loan(Size(*loan[:2]), loan[2]) if loan else None,
        )

    async def _resize(self, size: Size) -> None:
        resize = f"resize-window -t {self._target} -x {size.columns} -y {size.rows}"
        unfix = f"set-option -wu -t {self._target} window-size"  # so that whoever attaches still decides
        # tmux may get to this only after the viewer has gone and the loan has ended, when nothing would undo it.
        await self._run("if-shell", "-F", "-t", self._target, "#{@own_columns}", f"{resize} ; {unfix}")

    def _recording(self, loan: Loan) -> list[str]:
        values = {"@borrower": loan.borrower, "@own_rows": loan.own_size.rows, "@own_columns": loan.own_size.columns}
        setting = (";", "set-option", "-w", "-t", self._target)
        return [word for name, value in values.items() for word in (*setting, name, str(value))][1:]

    def _take(self, size: Size) -> None:
        wanted = (size.rows + STATUS_LINES, size.columns)
        with contextlib.suppress(termios.error):  # on macOS, a terminal may have no size once tmux has let go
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

"""The pseudo-terminal in which a shell reads its start-up files, with nobody at the keyboard.

A start-up file may wait for input: it asks a question, or starts another shell. The only key ever pressed is Ctrl-D,
since any text could be taken for a yes, count as a wrong password, or end up in the user's shell history.
"""

import asyncio
import contextlib
import os
import signal
import termios
from collections.abc import AsyncIterator
from dataclasses import dataclass

import psutil

_CTRL_D = b"\x04"
_POLL_INTERVAL = 0.1
# A key that no program reads within this time is discarded, so that it cannot reach a program that starts later.
_KEY_LIFETIME = 0.01
# A program that only queries the terminal leaves raw mode sooner than this many polls.
_RAW_POLLS_BEFORE_HANGUP = 20
_SHELLS = ("bash", "zsh", "fish")


@dataclass(frozen=True)
class Successor:
    """An interactive shell that a start-up file started, as `exec fish` does."""

    program: str
    is_login: bool


class UnattendedTerminal:
    def __init__(self, master: int, slave: int) -> None:
        self._master, self._slave = master, slave
        self.path = os.ttyname(slave)
        self.successor: Successor | None = None

    def discard_output(self) -> None:
        with contextlib.suppress(OSError):
            os.read(self._master, 65536)

    async def end_waits_for_input(self) -> None:
        """Until cancelled, make each program that waits for input go on or exit, and note the first successor."""
        raw_polls, hung_up = 0, None
        while True:
            await asyncio.sleep(_POLL_INTERVAL)
            with contextlib.suppress(OSError, termios.error, psutil.Error):
                if (foreground := os.tcgetpgrp(self._master)) <= 1:
                    continue
                successor = _as_successor(psutil.Process(foreground))
                self.successor = self.successor or successor
                raw_polls = raw_polls + 1 if self._is_raw() else 0
                # While fish 4 waits for the terminal to answer its queries, it ignores both Ctrl-D and a hang-up.
                if successor or raw_polls >= _RAW_POLLS_BEFORE_HANGUP:
                    os.killpg(foreground, signal.SIGKILL if foreground == hung_up else signal.SIGHUP)
                    raw_polls, hung_up = 0, foreground
                elif not raw_polls:
                    await self._press_ctrl_d()

    def _is_raw(self) -> bool:
        """Whether a program takes every key, as tmux and ssh do. Ctrl-D would close a shell of the user's there."""
        local_modes: int = termios.tcgetattr(self._slave)[3]
        return not local_modes & termios.ISIG

    async def _press_ctrl_d(self) -> None:
        os.write(self._master, _CTRL_D)
        await asyncio.sleep(_KEY_LIFETIME)
        termios.tcflush(self._slave, termios.TCIFLUSH)


@contextlib.asynccontextmanager
async def unattended() -> AsyncIterator[UnattendedTerminal]:
    loop, (master, slave) = asyncio.get_running_loop(), os.openpty()
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(os.close, master)
        cleanup.callback(os.close, slave)
        os.set_blocking(master, False)
        termios.tcsetwinsize(slave, (24, 80))
        terminal = UnattendedTerminal(master, slave)
        loop.add_reader(master, terminal.discard_output)
        cleanup.callback(loop.remove_reader, master)
        cleanup.callback(asyncio.create_task(terminal.end_waits_for_input()).cancel)
        yield terminal


def _as_successor(process: psutil.Process) -> Successor | None:
    """Describe the process if it is a shell that reads from the terminal, having no command or script to run."""
    name, *args = process.cmdline() or [""]
    program = name.removeprefix("-")
    if os.path.basename(program).partition("-")[0] not in _SHELLS or not all(arg.startswith("-") for arg in args):
        return None
    return Successor(program, name.startswith("-") or "-l" in args or "--login" in args)

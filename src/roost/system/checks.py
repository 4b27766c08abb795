"""Runs the check of a goal or a task, which may hang, print without end or leave children behind."""

import asyncio
import contextlib
import signal
from collections.abc import Mapping
from dataclasses import dataclass

import psutil

from roost import waiting
from roost.errors import BadInput
from roost.system import commands, processes

TAIL_BYTES = 4000
MAX_OUTPUT = 256 * 1024 * 1024
# What a process wrote just before it ended is still in the pipe.
DRAIN_TIMEOUT = 1.0
# A background reader waits on a pipe from the daemon, and kills the whole process group when that closes. So the check
# ends when the daemon does, even in a crash.
_ENDS_WITH_DAEMON = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec 3<&- /bin/sh -c "$0"'


@dataclass(frozen=True)
class CheckOutput:
    status: int | None  # None if it was killed at the limit on time or on output
    tail: str


class _OutputTail(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.data, self.size = b"", 0
        self.finished, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.data, self.size = (self.data + data[-TAIL_BYTES:])[-TAIL_BYTES:], self.size + len(data)
        if self.size > MAX_OUTPUT:
            self.finished.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.finished.set()


async def require_parsable(command: str | None) -> None:
    if command and (parsed := await commands.run(["/bin/sh", "-n", "-c", command], timeout=10)).status:
        raise BadInput("bad_check", f"sh cannot read the check: {parsed.problem}", "Mind its quotes; it is not bash.")


async def run(command: str, folder: str, env: Mapping[str, str], limit: float) -> CheckOutput:
    """Run the command, and then kill everything that it started. Raises OSError if it cannot be started."""
    argv = ("/bin/sh", "-c", _ENDS_WITH_DAEMON, command)
    transport, tail = await asyncio.get_running_loop().subprocess_exec(
        _OutputTail, *argv, stderr=asyncio.subprocess.STDOUT, cwd=folder, env=env, start_new_session=True
    )
    with contextlib.closing(transport):
        try:
            await waiting.at_most(limit, tail.finished.wait())
        finally:
            status = transport.get_returncode()
            _kill_tree(transport.get_pid(), is_running=status is None)
        await waiting.at_most(DRAIN_TIMEOUT, tail.drained.wait())
    text = ("[cut] " if tail.size > TAIL_BYTES else "") + tail.data.decode(errors="replace")
    if status is None:
        why = f"{MAX_OUTPUT >> 20} MiB of output" if tail.size > MAX_OUTPUT else f"{limit:g} seconds"
        text += f"\n[roost ended it after {why}]"
    return CheckOutput(status, text)


def _kill_tree(pid: int, is_running: bool) -> None:
    """Kill a process's descendants, even those that left its group, and its group, which includes orphans."""
    with contextlib.suppress(psutil.Error):
        processes.send_signal(psutil.Process(pid).children(recursive=True) if is_running else [], signal.SIGKILL)
    commands.kill_group(pid)

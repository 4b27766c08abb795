"""Work that runs while keys are still handled: commands, hooks and requests to the model."""

import contextlib
import os
import signal
import subprocess
from typing import IO


class BackgroundRead:
    """A stream that is read until it ends."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.output = b""

    @property
    def is_done(self) -> bool:
        return self._stream.closed

    def fileno(self) -> int:
        return self._stream.fileno()

    def receive(self) -> None:
        with contextlib.suppress(ConnectionError):
            if data := os.read(self.fileno(), 65536):
                self.output += data
                return
        self._close()

    def cancel(self) -> None:
        self._close()

    def _close(self) -> None:
        self._stream.close()


class ShellCommand(BackgroundRead):
    """A shell command in a process group of its own, so that all of it can be ended."""

    def __init__(self, command: str, stdin: bytes = b"") -> None:
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            env=os.environ | {"CLAUDE_PID": str(os.getpid())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError), self.process.stdin:
            self.process.stdin.write(stdin)
        super().__init__(self.process.stdout)

    def cancel(self) -> None:
        if not self.is_done:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self._close()

    def _close(self) -> None:
        super()._close()
        self.process.wait()

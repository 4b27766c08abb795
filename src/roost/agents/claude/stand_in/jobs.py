"""Work that runs while keys are still handled: commands, hooks and requests to the model."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path
from typing import IO

from .records import AgentFiles, compact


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


class Hooks:
    """The command hooks of the plugins."""

    def __init__(self, plugins: list[Path], records: AgentFiles) -> None:
        self._tables = [json.loads((plugin / "hooks" / "hooks.json").read_bytes())["hooks"] for plugin in plugins]
        self._records = records

    def start(self, event: str, **fields: object) -> list[ShellCommand]:
        payload = {
            "session_id": self._records.session,
            "transcript_path": str(self._records.transcript),
            "cwd": os.getcwd(),
            "prompt_id": self._records.turn,
            "hook_event_name": event,
            **fields,
        }
        hooks = (hook for table in self._tables for group in table.get(event, ()) for hook in group["hooks"])
        return [ShellCommand(hook["command"], compact(payload).encode()) for hook in hooks]

    def run(self, event: str, **fields: object) -> None:
        for hook in self.start(event, **fields):
            while not hook.is_done:
                hook.receive()

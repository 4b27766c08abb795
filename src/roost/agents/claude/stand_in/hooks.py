"""The command hooks of the plugins."""

import json
import os
from pathlib import Path

from .jobs import ShellCommand
from .records import AgentFiles, compact


class Hooks:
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

"""The keys that work in one launch, as the person's settings were when it started and as they are now."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from roost.agents.base import Agent
from roost.agents.keymaps import Keymap, Setup, reconciled
from roost.core.signals import Json

_FILE = "keys.json"


@dataclass(frozen=True)
class _Start:
    setup: Setup
    keymap: Keymap


_STORED = TypeAdapter(_Start)


def record(files: Path, agent: Agent, env: Mapping[str, str], folder: str, args: Sequence[str]) -> None:
    """Only the variables that locate settings are kept, since the others may hold secrets."""
    kept = {name: env[name] for name in ("HOME", *agent.settings_variables) if name in env}
    setup = Setup(kept, folder, tuple(args))
    (files / _FILE).write_text(json.dumps(_STORED.dump_python(_Start(setup, agent.keymap(setup)), mode="json")))


class LaunchKeys:
    def __init__(self, files: Path, agent: Agent) -> None:
        self._agent = agent
        self._readings: list[Keymap] = []  # the latest two that differ, the newest first
        try:
            self._start: _Start | None = _STORED.validate_python(json.loads((files / _FILE).read_text()))
        except (OSError, ValueError):
            self._start = None

    def current(self, memory: Json) -> Keymap:
        """Each action's keys, to be tried in turn."""
        if self._start is None:
            return self._agent.usual_keys
        now = self._agent.keymap(replace(self._start.setup, memory=memory))
        if self._readings[:1] != [now]:
            self._readings = [now, *self._readings[:1]]
        if self._agent.reloads_keys:
            return reconciled(now, [*self._readings[1:], self._start.keymap])
        return reconciled(self._start.keymap, [now])

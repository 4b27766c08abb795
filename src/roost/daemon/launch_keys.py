"""The key bindings of one launch, from the user's settings as they were at its start and as they are now."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
from pydantic import TypeAdapter

from roost.agents.base import Agent
from roost.agents.keymap import Keymap, SettingsContext, reconcile
from roost.core.signals import Json
from roost.system import processes

_FILE = "keys.json"


@dataclass(frozen=True)
class _Start:
    setup: SettingsContext
    keymap: Keymap
    is_confirmed: bool = False  # its variables have been compared with those of the running agent


_STORED = TypeAdapter(_Start)


def record(files: Path, agent: Agent, env: Mapping[str, str], folder: str, args: Sequence[str]) -> None:
    """Save the bindings at launch. Only the variables that locate settings are kept: others may hold secrets."""
    kept = {name: env[name] for name in ("HOME", *agent.settings_variables) if name in env}
    setup = SettingsContext(kept, folder, tuple(args))
    _write(files, _Start(setup, agent.keymap(setup)))


def _write(files: Path, start: _Start) -> None:
    (files / _FILE).write_text(json.dumps(_STORED.dump_python(start, mode="json")))


class LaunchKeys:
    def __init__(self, files: Path, agent: Agent) -> None:
        self._files, self._agent = files, agent
        self._readings: list[Keymap] = []  # the latest two that differ, the newest first
        try:
            self._start: _Start | None = _STORED.validate_python(json.loads((files / _FILE).read_text()))
        except (OSError, ValueError):
            self._start = None

    def confirm(self, pane_pid: int) -> None:
        """Check which settings the ready agent really uses, since an alias or a wrapper can point it at others."""
        if self._start is None or self._start.is_confirmed:
            return
        setup, keymap, variables = self._start.setup, self._start.keymap, self._agent.settings_variables
        with contextlib.suppress(psutil.Error):
            for process in processes.children(psutil.Process(pane_pid), recursive=True):
                own = {name: value for name, value in process.environ().items() if name in variables}
                if not own.items() <= setup.env.items():
                    setup = replace(setup, env={**setup.env, **own})
                    keymap = self._agent.keymap(setup)
                    break
        self._start = _Start(setup, keymap, is_confirmed=True)
        with contextlib.suppress(OSError):  # the next daemon then compares them again
            _write(self._files, self._start)

    def current(self, memory: Json) -> Keymap:
        """Return the keymap. Where it is unclear which bindings the agent has loaded, it has the keys of each."""
        if self._start is None:
            return self._agent.default_keymap
        now = self._agent.keymap(replace(self._start.setup, memory=memory))
        if self._readings[:1] != [now]:
            self._readings = [now, *self._readings[:1]]
        if self._agent.reloads_keys:
            return reconcile(now, [*self._readings[1:], self._start.keymap])
        return reconcile(self._start.keymap, [now])

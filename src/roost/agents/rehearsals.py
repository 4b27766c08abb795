"""What `roost doctor --rehearse` and the contract suite must know of an agent CLI, besides `Agent.rehearse`."""

import contextlib
import importlib
import json
import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from roost import agents
from roost.agents import config_files
from roost.agents.keymap import SettingsContext
from roost.core.signals import Json

_THEME_FILES = (".json", ".tmTheme")


class Rehearsal(ABC):
    display_variables: tuple[str, ...] = ()  # those that change how it draws
    install_folders: tuple[str, ...] = ()  # in the home folder, where its installer may leave it off PATH

    def quick_start(self, cache: Path) -> dict[str, str]:
        """Variables that save processor time in a short run. The agent may keep files in `cache`."""
        return {}

    def permission_arguments(self, folder: Path) -> list[str]:
        """Arguments with which `asking` needs a person's permission. It may write settings into the folder."""
        return []

    @abstractmethod
    def permission_call(self, command: str) -> Json:
        """The model's call of a tool that runs a shell command, which has no single quote, once that is allowed."""

    @abstractmethod
    def copy_settings(self, user: SettingsContext, home: Path) -> list[str]:
        """Add the person's key bindings and display settings to a scratch home, and return their names.

        Settings are copied by name, so that none which holds a secret or runs a program comes along.
        """


def of(name: str) -> Rehearsal:
    """A built-in agent's. The `rehearsal` module in its folder defines it, and the daemon never imports that."""
    rehearsal: Rehearsal = importlib.import_module(f"{agents.__name__}.{name}.rehearsal").REHEARSAL
    return rehearsal


def node_cache_variables(cache: Path) -> dict[str, str]:
    """Node would otherwise compile the program anew at each start."""
    return {"NODE_COMPILE_CACHE": str(cache)}


def bun_variables() -> dict[str, str]:
    """A short run is over before Bun's optimising compiler pays off."""
    return {"BUN_JSC_useDFGJIT": "0"}


def copy_file(source: Path, target: Path) -> list[str]:
    """As it is, so that the agent accepts or rejects it as it does the original."""
    if not config_files.text(source):
        return []
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    return [target.name]


def copy_themes(source: Path, target: Path) -> None:
    with contextlib.suppress(OSError):
        for file in (source / "themes").iterdir():
            if file.suffix in _THEME_FILES:
                copy_file(file, target / "themes" / file.name)


def add_to_json(target: Path, settings: Json) -> list[str]:
    if settings:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(json.dumps(config_files.merged(config_files.json_table(target), settings)))
    return list(settings)

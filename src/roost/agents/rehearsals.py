"""How to run an agent against the scripted model, for `roost doctor --rehearse`, the demo and the tests."""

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
    display_variables: tuple[str, ...] = ()  # environment variables that change how it draws its screen
    install_folders: tuple[str, ...] = ()  # folders in the home folder, perhaps not on PATH, that its installer uses

    @abstractmethod
    def set_up_home(self, home: Path, model_url: str) -> dict[str, str]:
        """Set up a scratch home so that the agent uses the scripted model. Return the variables that it needs."""

    def quick_start(self, cache: Path) -> dict[str, str]:
        """Return variables that save processor time in a short run. The agent may keep files in `cache`."""
        return {}

    def permission_arguments(self, folder: Path) -> list[str]:
        """Return arguments that make `permission_call` need permission. This may write settings into the folder."""
        return []

    @abstractmethod
    def permission_call(self, command: str) -> Json:
        """Return a tool call that asks for permission and then runs the command, which has no single quote."""

    @abstractmethod
    def copy_settings(self, user: SettingsContext, home: Path) -> list[str]:
        """Copy the user's key bindings and display settings into a scratch home, and return their names.

        Only named settings are copied, so none that holds a secret or runs a program comes along.
        """


def of(name: str) -> Rehearsal:
    """Return a built-in agent's rehearsal, from its folder's `rehearsal` module. The daemon never imports those."""
    rehearsal: Rehearsal = importlib.import_module(f"{agents.__name__}.{name}.rehearsal").REHEARSAL
    return rehearsal


def node_cache_variables(cache: Path) -> dict[str, str]:
    """Return the variables that keep Node from compiling the program again at each start."""
    return {"NODE_COMPILE_CACHE": str(cache)}


def bun_variables() -> dict[str, str]:
    """Return the variables that turn off Bun's optimising compiler, which does not pay off in a short run."""
    return {"BUN_JSC_useDFGJIT": "0"}


def copy_file(source: Path, target: Path) -> list[str]:
    """Copy a file unchanged, so that the agent accepts or rejects it as it does the original. Return its name."""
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

"""opencode's `keybinds`. roost needs keys only when the server is down. The keys of opencode's dialogs are fixed."""

import os

from roost.agents import config_files, json_fields, key_encoding
from roost.agents.keymap import RESTART_HINT, Action, Keymap, SettingsContext, unique
from roost.core.signals import Json

VARIABLES = ("XDG_CONFIG_HOME", "OPENCODE_TUI_CONFIG", "OPENCODE_CONFIG_DIR")
_FILES = ("tui.json", "tui.jsonc")
_ACTIONS: dict[Action, tuple[str, str]] = {
    "submit": ("input_submit", "return"),
    "interrupt": ("session_interrupt", "escape"),
    "clear": ("input_delete_to_line_start", "ctrl+u"),
}


def settings(setup: SettingsContext) -> Json:
    """Return the layers of its terminal settings, merged as opencode merges them."""
    project = config_files.project_folders(setup.folder)
    folders = [*map(str, project), *(str(each / ".opencode") for each in project)]
    folders += json_fields.present(dict(setup.env), "OPENCODE_CONFIG_DIR")
    files = [os.path.join(config_folder(setup), name) for name in _FILES]
    files += json_fields.present(dict(setup.env), "OPENCODE_TUI_CONFIG")
    files += [os.path.join(folder, name) for folder in folders for name in _FILES]
    return config_files.merged(*(config_files.json_table(file, comments=True) for file in files))


def read(setup: SettingsContext) -> Keymap:
    own = json_fields.table(settings(setup), "keybinds")
    leader = next(iter(_spellings(own.get("leader", "ctrl+x"))), "none")
    bound: dict[Action, tuple[bytes, ...]] = {}
    for action, (name, default) in _ACTIONS.items():
        spellings = (key.replace("<leader>", f"{leader} ") for key in _spellings(own.get(name, default)))
        bound[action] = unique(key_encoding.encode_for_composer(key_encoding.parse_chord(key)) for key in spellings)
    path = os.path.join(config_folder(setup), _FILES[0])
    remedies = {
        action: f"Give `keybinds.{name}` a key in {path}. {RESTART_HINT}" for action, (name, _) in _ACTIONS.items()
    }
    return Keymap(bound, remedies)


def config_folder(setup: SettingsContext) -> str:
    return os.path.join(setup.env.get("XDG_CONFIG_HOME") or os.path.join(setup.home, ".config"), "opencode")


def _spellings(value: object) -> list[str]:
    """Return the keys in a setting, which is a comma-separated string, a table with a `key`, or a list of those."""
    if isinstance(value, list):
        return [spelling for item in value for spelling in _spellings(item)]
    if isinstance(value, dict):
        return _spellings(value.get("key"))
    return value.split(",") if isinstance(value, str) else []

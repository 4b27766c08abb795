"""Gemini CLI's `keybindings.json`, which it reads when it starts. Escape interrupts whatever the file says."""

import os

from roost.agents import config_files, json_fields, key_encoding
from roost.agents.gemini.arguments import HOME_VARIABLE
from roost.agents.key_encoding import CTRL, SUPER, Chord, Stroke
from roost.agents.keymap import RESTART_HINT, Action, Keymap, SettingsContext, unique

FILE = "keybindings.json"
LEAVE_INSERT_MODE = key_encoding.UNAMBIGUOUS_ESCAPE.encode()
_DEFAULTS = {
    "input.submit": ("enter",),
    "input.newline": ("ctrl+enter", "cmd+enter", "alt+enter", "shift+enter", "ctrl+j"),
    "edit.deleteLeftAll": ("ctrl+u",),
    "nav.dialog.up": ("up", "k"),
    "nav.dialog.down": ("down", "j"),
    "basic.confirm": ("enter",),
    "basic.cancel": ("escape", "ctrl+["),
    "basic.quit": ("ctrl+c",),
    "basic.exit": ("ctrl+d",),
    "app.toggleYolo": ("ctrl+y",),
    "app.cycleApprovalMode": ("shift+tab",),
    "app.suspend": ("ctrl+z",),
}
_COMMANDS: dict[Action, str] = {
    "submit": "input.submit",
    "clear": "edit.deleteLeftAll",
    "up": "nav.dialog.up",
    "down": "nav.dialog.down",
    "confirm": "basic.confirm",
    "close": "basic.cancel",
}
# A new binding does not remove old ones. roost presses no key that could also quit Gemini or loosen its permissions.
_DANGEROUS = ("basic.quit", "basic.exit", "app.toggleYolo", "app.cycleApprovalMode", "app.suspend")


def config_folder(setup: SettingsContext) -> str:
    return os.path.join(setup.folder, setup.env.get(HOME_VARIABLE) or setup.home, ".gemini")


def read(setup: SettingsContext) -> Keymap:
    path = os.path.join(config_folder(setup), FILE)
    bindings = _bindings(config_files.from_json(path, comments=True))
    files = (os.path.join(each, "settings.json") for each in (config_folder(setup), f"{setup.folder}/.gemini"))
    settings = config_files.merged(*(config_files.json_table(file, comments=True) for file in files))
    is_vim = json_fields.table(settings, "general").get("vimMode") is True
    bound: dict[Action, tuple[bytes, ...]] = {}
    for action, command in _COMMANDS.items():
        # The composer looks for a line break before it looks for a submit.
        conflicts = (*_DANGEROUS, "input.newline") if action == "submit" else _DANGEROUS
        encode = key_encoding.encode_for_composer if action in ("submit", "clear") else key_encoding.encode
        free = (keys for keys in bindings[command] if not any(keys in bindings[conflict] for conflict in conflicts))
        if is_vim and action in ("submit", "clear"):
            bound[action] = _in_vim_mode(list(free), bindings["basic.cancel"])
        else:
            bound[action] = unique(map(encode, free))
    remedies = {
        action: f"In {path}, give `{command}` a key that no other command has. {RESTART_HINT}"
        for action, command in _COMMANDS.items()
    }
    return Keymap(bound, remedies)


def _in_vim_mode(chords: list[Chord], cancelling: list[Chord]) -> tuple[bytes, ...]:
    """Return the keys for vim mode. Those that insert mode swallows come last, each after an Escape that leaves it."""
    passing = unique(key_encoding.encode_for_composer(keys) for keys in chords if _passes_insert_mode(keys[0]))
    swallowed = unique(key_encoding.encode_for_composer(keys) for keys in chords if not _passes_insert_mode(keys[0]))
    can_leave = key_encoding.parse_chord("escape") in cancelling
    return (*passing, *(LEAVE_INSERT_MODE + key for key in swallowed if can_leave))


def _passes_insert_mode(stroke: Stroke) -> bool:
    if stroke.modifiers & CTRL and stroke.name in ("r", "u", "k", "v"):
        return True
    return stroke.name in ("tab", "up", "down") or (stroke.name == "enter" and not stroke.modifiers & CTRL)


def _bindings(entries: object) -> dict[str, list[Chord]]:
    """Return the keys of each command. One malformed entry makes Gemini ignore the whole file."""
    bindings = {command: list(map(key_encoding.parse_chord, keys)) for command, keys in _DEFAULTS.items()}
    if not isinstance(entries, list) or not all(map(_is_valid, entries)):
        return bindings
    for entry in entries:
        keys = bindings.setdefault(entry["command"].removeprefix("-"), [])
        given = list(map(_chord, (*json_fields.present(entry, "key"), *json_fields.texts(entry, "keys"))))
        if entry["command"].startswith("-"):
            keys[:] = [each for each in keys if each not in given]
        else:
            keys += [each for each in given if len(each) == 1]
    return bindings


def _is_valid(entry: object) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("command"), str):
        return False
    keys = entry.get("keys", [""])
    has_good_keys = isinstance(keys, list) and bool(keys) and all(isinstance(key, str) for key in keys)
    return has_good_keys and isinstance(entry.get("key", ""), str) and ("key" in entry or "keys" in entry)


def _chord(spelling: str) -> Chord:
    """Parse a key, in which a capital letter implies Shift."""
    is_capital = len(last := spelling.rpartition("+")[2]) == 1 and last.isupper()
    return key_encoding.parse_chord(f"shift+{spelling}" if is_capital else spelling, meta=SUPER)

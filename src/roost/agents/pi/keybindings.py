"""Pi's `keybindings.json`. roost needs keys for Pi's dialogs, and for the rest only without the extension."""

import os

from roost.agents import config_files, key_encoding
from roost.agents.keymap import RESTART_HINT, Action, Keymap, SettingsContext, unique
from roost.agents.pi import history

FILE = "keybindings.json"
# For each action, Pi's name for it, the older name that it still takes, and its default keys.
_ACTIONS: dict[Action, tuple[str, str, list[str]]] = {
    "submit": ("tui.input.submit", "submit", ["enter"]),
    "interrupt": ("app.interrupt", "interrupt", ["escape"]),
    "clear": ("tui.editor.deleteToLineStart", "deleteToLineStart", ["ctrl+u"]),
    "up": ("tui.select.up", "selectUp", ["up"]),
    "down": ("tui.select.down", "selectDown", ["down"]),
    "confirm": ("tui.select.confirm", "selectConfirm", ["enter"]),
    "close": ("tui.select.cancel", "selectCancel", ["escape", "ctrl+c"]),
}
# Pi's trust dialog and extensions' dialogs accept these keys whatever is bound.
_FIXED: dict[Action, bytes] = {"up": b"k", "down": b"j", "confirm": b"\n"}


def config_folder(setup: SettingsContext) -> str:
    return history.CONFIG.path(setup.env, setup.folder)


def read(setup: SettingsContext) -> Keymap:
    path = os.path.join(config_folder(setup), FILE)
    own = config_files.json_table(path)
    bound: dict[Action, tuple[bytes, ...]] = {}
    for action, (name, old_name, default) in _ACTIONS.items():
        given = own.get(name, own.get(old_name))
        given = [given] if isinstance(given, str) else given
        if not (isinstance(given, list) and all(isinstance(key, str) for key in given)):
            given = default
        encode = key_encoding.encode if name.startswith("tui.select") else key_encoding.encode_for_composer
        keys = [encode(key_encoding.parse_chord(key)) for key in given]
        bound[action] = unique([*keys, _FIXED.get(action)])
    remedies = {action: f"Give `{name}` a key in {path}. {RESTART_HINT}" for action, (name, *_) in _ACTIONS.items()}
    return Keymap(bound, remedies)

"""Claude Code's `keybindings.json`, which it reads again whenever the file changes."""

import os
from dataclasses import replace

from roost.agents import config_files, json_fields, key_encoding
from roost.agents.claude import history
from roost.agents.key_encoding import Chord, Stroke
from roost.agents.keymap import Action, Keymap, SettingsContext, unique
from roost.agents.terminal_input import CTRL_C, KILL_TO_START, TAB

FILE = "keybindings.json"
Bindings = dict[Chord, str | None]  # None unbinds the key
# The default bindings that roost can use, the best first.
_DEFAULTS = {
    "Chat": {
        "enter": "chat:submit",
        "ctrl+x enter": "chat:queueSubmit",
        "escape": "chat:cancel",
        "ctrl+enter": "chat:sendNow",
        "ctrl+x ctrl+s": "chat:sendNow",
    },
    "Confirmation": {"escape": "confirm:no"},
    "Select": {
        **dict.fromkeys(("up", "ctrl+p", "k"), "select:previous"),
        **dict.fromkeys(("down", "ctrl+n", "j"), "select:next"),
        "enter": "select:accept",
        "escape": "select:cancel",
    },
}
# For each action, its context, an example of a key for it, and the names of Claude Code's actions that do it.
_ACTIONS: dict[Action, tuple[str, str, tuple[str, ...]]] = {
    "submit": ("Chat", "ctrl+x enter", ("chat:submit", "chat:queueSubmit", "chat:sendNow")),
    "steer": ("Chat", "ctrl+x enter", ("chat:submit",)),
    "interrupt": ("Chat", "escape", ("chat:cancel",)),
    "up": ("Select", "ctrl+p", ("select:previous",)),
    "down": ("Select", "ctrl+n", ("select:next",)),
    "confirm": ("Select", "enter", ("select:accept",)),
    "close": ("Select", "escape", ("select:cancel",)),
}
MESSAGE_SELECTOR = "MessageSelector"
_SELECT_EQUIVALENTS = {
    "messageSelector:up": "select:previous",
    "messageSelector:down": "select:next",
    "messageSelector:select": "select:accept",
}
# Claude Code ignores a binding of these.
_RESERVED = frozenset(map(key_encoding.parse_chord, ("ctrl+c", "ctrl+d", "ctrl+m")))


def config_folder(setup: SettingsContext) -> str:
    """Return the config folder. A wrapper script may have chosen another, which the first hook reveals."""
    given = history.CONFIG.path(setup.env, setup.folder)
    return json_fields.text(setup.memory, "config") or given


def read(setup: SettingsContext) -> Keymap:
    path = os.path.join(config_folder(setup), FILE)
    user = _contexts(config_files.json_table(path).get("bindings"))
    bound = {action: _keys(context, names, user) for action, (context, _, names) in _ACTIONS.items()}
    remedies = {
        action: f'In {path}, add "{example}": "{names[0]}" to the bindings of the context {context}.'
        for action, (context, example, names) in _ACTIONS.items()
    }
    # Ctrl-C cannot be rebound. It interrupts a turn and keeps any draft, or else it clears the composer.
    bound["interrupt"] += (CTRL_C,)
    # The composer and a dialog's field handle these keys themselves, unless a binding takes them first.
    is_editing_taken = any(_is_taken(key, user, "Chat", "Global") for key in ("ctrl+u", "ctrl+k"))
    bound["clear"] = (CTRL_C,) if is_editing_taken else (KILL_TO_START, CTRL_C)
    bound["amend"] = () if _is_taken("tab", user, "Select", "Global") else (TAB,)
    remedies["amend"] = f'In {path}, remove "tab" from the bindings of the contexts Select and Global.'
    keymap = Keymap(bound, remedies, other_closing_keys=_keys("Confirmation", ("confirm:no",), user)[:1])
    return replace(keymap, contexts={MESSAGE_SELECTOR: _for_message_selector(keymap, user)})


def _for_message_selector(keymap: Keymap, user: dict[str, Bindings]) -> Keymap:
    """Return the keys for the first page of `/rewind`, which is an ordinary list with extra bindings on top."""
    bindings = user.get(MESSAGE_SELECTOR, {})
    on_top = {keys: _SELECT_EQUIVALENTS.get(action or "", action) for keys, action in bindings.items()}
    layered = user | {"Select": user.get("Select", {}) | on_top}
    listing = {action: names for action, (context, _, names) in _ACTIONS.items() if context == "Select"}
    rebound = {action: _keys("Select", names, layered) for action, names in listing.items()}
    return replace(keymap, bound={**keymap.bound, **rebound})


def _contexts(blocks: object) -> dict[str, Bindings]:
    """Return the user's bindings by context. One malformed block makes Claude Code ignore the whole file."""
    contexts: dict[str, Bindings] = {}
    for block in blocks if isinstance(blocks, list) else ():
        if not _is_valid(block):
            return {}
        bindings = contexts.setdefault(block["context"], {})
        for spelling, action in block["bindings"].items():
            if (keys := key_encoding.parse_chord(spelling)) and keys not in _RESERVED:
                bindings[keys] = action
    return contexts


def _is_valid(block: object) -> bool:
    if not (isinstance(block, dict) and isinstance(block.get("context"), str)):
        return False
    bindings = block.get("bindings")
    return isinstance(bindings, dict) and all(isinstance(action, str | None) for action in bindings.values())


def _keys(context: str, names: tuple[str, ...], user: dict[str, Bindings]) -> tuple[bytes, ...]:
    """Return the keys for these actions. Defaults come first, since they work even if Claude Code ignores the file."""
    bindings: Bindings = {key_encoding.parse_chord(key): action for key, action in _DEFAULTS[context].items()}
    bindings |= user.get(context, {})
    bindings |= {keys: action for keys, action in user.get("Global", {}).items() if keys not in bindings}
    prefixes = {keys[:length] for keys, action in bindings.items() if action for length in range(1, len(keys))}
    encode = key_encoding.encode_for_composer if context == "Chat" else key_encoding.encode
    usable = (keys for keys, action in bindings.items() if action in names and keys not in prefixes)
    # If Claude Code reads 64 bytes or more at once, as after a prompt's text, a control code does not start a chord.
    return unique(encode(keys, control_codes=len(keys) == 1) for keys in usable if _can_fire(keys))


def _can_fire(keys: Chord) -> bool:
    """Return whether a chord can work. Claude Code has no function keys, and Escape cancels a chord in progress."""
    return not any(stroke.is_function_key for stroke in keys) and Stroke("escape") not in keys[1:]


def _is_taken(key: str, user: dict[str, Bindings], *contexts: str) -> bool:
    first = key_encoding.parse_chord(key)
    return any(action and keys[:1] == first for context in contexts for keys, action in user.get(context, {}).items())

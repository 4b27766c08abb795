"""Parses the names that agents' settings give to keys, such as `ctrl+x enter`, and encodes them as terminal input."""

import re
from dataclasses import dataclass

# The bits of a key's modifiers in xterm's and kitty's sequences.
SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8
# Escape, in a form that cannot be mistaken for Alt held with the next key.
UNAMBIGUOUS_ESCAPE = "\x1b[27u"
_MODIFIERS = {
    "shift": SHIFT,
    "ctrl": CTRL,
    "control": CTRL,
    **dict.fromkeys(("alt", "opt", "option", "meta"), ALT),
    **dict.fromkeys(("cmd", "command", "super", "win"), SUPER),
}
_MODIFIER = re.compile(rf"(?i)({'|'.join(_MODIFIERS)})[+-](?=.)")
_ALIASES = {
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "minus": "-",
    "spacebar": "space",
    "↑": "up",
    "↓": "down",
    "←": "left",
    "→": "right",
    "page-up": "pageup",
    "pgup": "pageup",
    "page-down": "pagedown",
    "pgdn": "pagedown",
}
_CHARACTERS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "space": " ", "backspace": "\x7f"}
_FINAL_LETTERS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_FIRST_FUNCTION_KEYS = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED = {
    "insert": 2,
    "delete": 3,
    "pageup": 5,
    "pagedown": 6,
    "f5": 15,
    "f6": 17,
    "f7": 18,
    "f8": 19,
    "f9": 20,
    "f10": 21,
    "f11": 23,
    "f12": 24,
}
# The control codes of the other letters also stand for Backspace, Tab, a line feed and Enter.
_HAVE_CONTROL_CODES = frozenset("abcdefgklnopqrstuvwxyz")


@dataclass(frozen=True)
class Stroke:
    name: str
    modifiers: int = 0

    @property
    def is_text(self) -> bool:
        """Whether a composer would insert it as a character."""
        return (len(self.name) == 1 or self.name == "space") and not self.modifiers & ~SHIFT

    @property
    def is_function_key(self) -> bool:
        return re.fullmatch(r"f\d+", self.name) is not None


Chord = tuple[Stroke, ...]


def parse_chord(spelling: str, *, meta: int = ALT) -> Chord:
    """Parse strokes that are separated by spaces. `meta` is the modifier that the agent means by that word."""
    return tuple(_stroke(word, meta) for word in spelling.split())


def _stroke(word: str, meta: int) -> Stroke:
    modifiers = 0
    while found := _MODIFIER.match(word):
        modifiers |= meta if found[1].lower() == "meta" else _MODIFIERS[found[1].lower()]
        word = word[found.end() :]
    return Stroke(_ALIASES.get(word.lower(), word.lower()), modifiers)


def encode(keys: Chord, *, control_codes: bool = True) -> bytes | None:
    """Return the chord's bytes, or None if a stroke has no sequence.

    Without `control_codes`, Ctrl with a letter is sent as kitty's sequence.
    """
    is_chord = len(keys) > 1
    sequences = [
        UNAMBIGUOUS_ESCAPE if is_chord and stroke == Stroke("escape") else _sequence(stroke, control_codes)
        for stroke in keys
    ]
    return "".join(sequences).encode() if sequences and all(sequences) else None


def _sequence(stroke: Stroke, control_codes: bool) -> str:
    """Return a stroke's sequence, or "". For a key that a plain terminal has no code for, all agents accept kitty's."""
    name, modifiers = stroke.name, stroke.modifiers
    suffix = f";{modifiers + 1}" if modifiers else ""
    if name in _NUMBERED:
        return f"\x1b[{_NUMBERED[name]}{suffix}~"
    if letter := _FINAL_LETTERS.get(name) or _FIRST_FUNCTION_KEYS.get(name):
        return f"\x1b[1{suffix}{letter}" if modifiers else f"\x1b{'[' if name in _FINAL_LETTERS else 'O'}{letter}"
    char = _CHARACTERS.get(name, name)
    if len(char) != 1 or not (char.isprintable() or name in _CHARACTERS):
        return ""
    if not modifiers:
        return char
    if modifiers == SHIFT and (char.isalpha() or name == "tab"):
        return "\x1b[Z" if name == "tab" else char.upper()
    if control_codes and modifiers == CTRL and char in _HAVE_CONTROL_CODES:
        return chr(ord(char) & 0x1F)
    return f"\x1b[{ord(char)}{suffix}u"


def encode_for_composer(keys: Chord, *, control_codes: bool = True) -> bytes | None:
    """Like `encode`, but return None for a chord that begins with a character, which a composer would insert."""
    return None if keys and keys[0].is_text else encode(keys, control_codes=control_codes)

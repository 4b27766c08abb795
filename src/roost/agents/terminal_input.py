"""The keys that agents have in common, and what keeps typed text from being taken for keys."""

import re

from roost.core.text import COLOUR

UP, DOWN, ENTER, ESCAPE, TAB = b"\x1b[A", b"\x1b[B", b"\r", b"\x1b", b"\t"
BACKSPACE, CTRL_C, KILL_TO_END, KILL_TO_START = b"\x7f", b"\x03", b"\x0b", b"\x15"
# A blank that agents neither trim nor strip, and that fingerprints pass over. Before a command, it makes that text.
COMMAND_GUARD = "\u2800"
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def pasted(text: str) -> bytes:
    return f"\x1b[200~{text}\x1b[201~".encode()


def with_newlines(text: str) -> str:
    """Without colours, and with a newline for every other kind of line break."""
    return _LINE_BREAK.sub("\n", COLOUR.sub("", text))


def without_controls(text: str) -> str:
    """A control character would be a key, or end the paste. Colours go whole; tabs and newlines stay."""
    return _CONTROL.sub("", COLOUR.sub("", text))

"""Parses keyboard input into keys, and draws lines on the screen."""

import contextlib
import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from typing import NamedTuple

ENTER, ESCAPE, UP, DOWN, BACKSPACE = "\r", "\x1b", "\x1b[A", "\x1b[B", "\x7f"
CTRL_C, CTRL_J, CTRL_U = "\x03", "\n", "\x15"
# Escape is also the first byte of other keys, whose rest follows within this time.
SEQUENCE_GAP = 0.02
_KEY = re.compile(
    rb"""\x1b\[200~ (?P<pasted>.*?) \x1b\[201~
       | (?!\x1b\[200~) \x1b\[ [0-?]* [@-~]
       | \x1b (?!\[)
       | [\xc0-\xdf]. | [\xe0-\xef].. | [\xf0-\xff]... | [^\x1b\xc0-\xff]""",
    re.DOTALL | re.VERBOSE,
)


class Keypress(NamedTuple):
    text: str
    is_pasted: bool


class KeyReader:
    def __init__(self) -> None:
        self._unread = b""

    def fileno(self) -> int:
        return sys.stdin.fileno()

    def receive(self) -> None:
        if not (data := os.read(self.fileno(), 65536)):
            sys.exit(1)  # the terminal is gone
        self._unread += data
        if data.endswith(ESCAPE.encode()) and select.select([self], [], [], SEQUENCE_GAP)[0]:
            self.receive()

    def next_key(self) -> Keypress | None:
        if not (found := _KEY.match(self._unread)):
            return None
        self._unread, pasted = self._unread[found.end() :], found["pasted"]
        return Keypress((found[0] if pasted is None else pasted).decode(errors="replace"), pasted is not None)


@contextlib.contextmanager
def taken_over() -> Iterator[None]:
    """Put the terminal in raw mode, with bracketed paste on and the cursor hidden."""
    before = termios.tcgetattr(sys.stdin)
    tty.setraw(sys.stdin)
    _write("\x1b[?2004h\x1b[?25l")
    try:
        yield
    finally:
        with contextlib.suppress(OSError, termios.error):
            _write("\x1b[?2004l\x1b[?25h\r\n")
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def draw(lines: list[str]) -> None:
    """Draw the last lines that fit. They overwrite the old ones in place, so a capture never finds the screen blank."""
    shown = lines[-os.get_terminal_size().lines :]
    _write("\x1b[H" + "\r\n".join(f"\x1b[2K{line}" for line in shown) + "\x1b[J")


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()

"""The screen and the handling of keys. All waiting happens here, so keys work whatever the program is waiting for."""

import os
import re
import select
import sys
from collections import deque
from collections.abc import Callable
from typing import Self

from . import terminal
from .jobs import BackgroundRead
from .terminal import BACKSPACE, CTRL_C, CTRL_J, CTRL_U, DOWN, ENTER, ESCAPE, UP, Keypress

SCROLLBACK = 200
_IMAGE_PATHS = re.compile(r"(/[^\r\n]+\.(png|jpg|gif|webp)[\r\n]?)+")


class Interrupted(Exception):
    """The user ended the turn."""


class OptionMenu:
    def __init__(self, heading: list[str], options: list[str], *, numbered: bool) -> None:
        self._heading, self._options, self._numbered, self._cursor = heading, options, numbered, 0
        self.is_open = True
        self.choice: str | None = None

    def press(self, key: str) -> None:
        if key in (UP, DOWN):
            self._cursor = (self._cursor + (1 if key == DOWN else -1)) % len(self._options)
        elif key in (ENTER, ESCAPE, CTRL_C):
            self.is_open, self.choice = False, self._options[self._cursor] if key == ENTER else None

    def lines(self) -> list[str]:
        options = (f"{row + 1}. {option}" if self._numbered else option for row, option in enumerate(self._options))
        rows = (f"{'❯' if row == self._cursor else ' '} {option}" for row, option in enumerate(options))
        return [f" {line}" for line in (*self._heading, *rows, "", "enter to confirm · esc to cancel")]


class Console:
    def __init__(self) -> None:
        self.draft = ""
        self.is_busy = False
        self.on_submit: Callable[[str], None] = lambda text: None
        self._keyboard = terminal.KeyReader()
        self._history = deque([" A stand-in for Claude Code", ""], maxlen=SCROLLBACK)
        self._menu: OptionMenu | None = None
        self._jobs: dict[BackgroundRead, Callable[[], None] | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for job in self._jobs:
            job.cancel()

    def show(self, glyph: str, text: str) -> None:
        """As in Claude Code, only the glyph is in the first column."""
        self._history += [*_hanging(f"{glyph} ", text), ""]

    def start(self, job: BackgroundRead, then: Callable[[], None] | None = None) -> None:
        self._jobs[job] = then

    def finish(self, job: BackgroundRead) -> None:
        """Run a job to its end, or end it if the turn is interrupted."""
        self.start(job)
        try:
            self.wait(lambda: job.is_done)
        finally:
            job.cancel()

    def offer(self, menu: OptionMenu, unless: Callable[[], object] = lambda: False) -> None:
        self._menu = menu
        try:
            self.wait(lambda: not menu.is_open or unless())
        finally:
            self._menu = None

    def wait(self, until: Callable[[], object]) -> None:
        while not until():
            if key := self._keyboard.next_key():
                self._press(key)
                continue
            terminal.draw(self._frame())
            self._jobs = {job: then for job, then in self._jobs.items() if not job.is_done}
            sources: list[terminal.KeyReader | BackgroundRead] = [self._keyboard, *self._jobs]
            for source in select.select(sources, [], [])[0]:
                source.receive()
                if isinstance(source, BackgroundRead) and source.is_done and (then := self._jobs[source]):
                    then()

    def _press(self, key: Keypress) -> None:
        if self._menu:
            self._menu.press("" if key.is_pasted else key.text)
        elif key.is_pasted and _IMAGE_PATHS.fullmatch(key.text):
            self.draft += " ".join(f"[Image #{number}]" for number, _ in enumerate(key.text.splitlines(), 1))
        elif key.is_pasted or key.text.isprintable() or key.text == CTRL_J:
            self.draft += key.text.replace("\r", "\n")
        elif key.text in (ESCAPE, CTRL_C) and self.is_busy:
            raise Interrupted
        elif key.text == CTRL_C:
            self.draft = ""
        elif key.text == CTRL_U:
            self.draft = self.draft.rpartition("\n")[0]
        elif key.text == BACKSPACE:
            self.draft = self.draft[:-1]
        elif key.text == ENTER and (text := self.draft.rstrip()):
            if text in ("exit", "/exit"):
                sys.exit(0)
            self.draft = ""
            self.on_submit(text)

    def _frame(self) -> list[str]:
        columns, rows = os.get_terminal_size()
        rule = "─" * columns
        if self._menu:
            return [*self._history, rule, *self._menu.lines()]
        draft = _hanging("❯\xa0", self.draft)
        hidden = max(0, len(draft) - max(1, rows // 2))
        top = f"── ↑ {hidden} more ".ljust(columns, "─") if hidden else rule
        spinner, hint = ("✻ Working…", "esc to interrupt") if self.is_busy else ("", "/exit to leave")
        return [*self._history, spinner, top, *draft[hidden:], rule, f"  {hint}"]


def _hanging(prefix: str, text: str) -> list[str]:
    width = max(1, os.get_terminal_size().columns - len(prefix))
    rows = [line[at : at + width] for line in text.split("\n") for at in range(0, len(line) or 1, width)]
    return [prefix + rows[0], *(" " * len(prefix) + row for row in rows[1:])]

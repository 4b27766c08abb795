"""How the demo looks: a table redrawn in place on a terminal, a line for each change elsewhere, or nothing."""

import contextlib
import os
import shutil
import sys
import textwrap
import threading
import time
from collections.abc import Iterator

from roost import Client, RoostError, views

FRAME = 0.1
TRAIL = 4
_COLOURS = {"needs_input": "1;33", "failed": "1;31", "working": "36", "background": "34", "idle": "32", "exited": "31"}
_BOLD, _DIM = "1", "2"
_WIDTHS = (2, 7, 13, 13, 8, 100)

Cell = tuple[str, str | None]  # text and style


class Screen:
    """Shows nothing."""

    reading_time = 0.0

    def say(self, text: str) -> None:
        pass

    def narrate(self, name: str, text: str) -> None:
        pass

    @contextlib.contextmanager
    def showing(self, client: Client) -> Iterator[None]:
        yield


class _Live(Screen):
    """Refreshes from a thread of its own, since the story is often inside a call."""

    _client: Client

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def say(self, text: str) -> None:
        print(text, flush=True)

    @contextlib.contextmanager
    def showing(self, client: Client) -> Iterator[None]:
        def follow() -> None:
            # The story meets the same error, and reports it.
            with contextlib.suppress(RoostError, OSError):
                while not over.wait(FRAME):
                    with self._lock:
                        self._refresh()

        self._client, over = client, threading.Event()
        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join(timeout=1)

    def _refresh(self) -> None:
        raise NotImplementedError


class Lines(_Live):
    def __init__(self) -> None:
        super().__init__()
        self._began, self._printed = time.time(), 0

    def narrate(self, name: str, text: str) -> None:
        with self._lock:
            self._refresh()
            self.say(f"{'':15}# {text}")

    def _refresh(self) -> None:
        for event in self._client.events(since=self._printed):
            reason = f" ({event['reason']})" if event["reason"] else ""
            self.say(f"{event['at'] - self._began:5.1f}s  {event['session']:<7}{event['state']}{reason}")
            self._printed = event["id"]


class Table(_Live):
    reading_time = 1.3

    def __init__(self) -> None:
        super().__init__()
        self._subject = self._narration = ""
        self._drawn: list[str] = []

    def say(self, text: str) -> None:
        super().say(textwrap.fill(text, shutil.get_terminal_size().columns - 1))

    def narrate(self, name: str, text: str) -> None:
        with self._lock:
            self._subject, self._narration = name, text
            self._refresh()

    @contextlib.contextmanager
    def showing(self, client: Client) -> Iterator[None]:
        print("\x1b[?25l", end="")
        try:
            with super().showing(client):
                yield
        finally:
            print("\x1b[?25h\r\x1b[K", end="", flush=True)  # a ^C may have been echoed

    def _refresh(self) -> None:
        sessions, events = sorted(self._client.ls(), key=lambda s: s["created_at"]), self._client.events()
        header: list[Cell] = [(title, _DIM) for title in ("", "NAME", "STATE", "REASON", "MOVE", "BEFORE")]
        rows = [header, *(self._row(session, events) for session in sessions)]
        table = [[(text.ljust(width), style) for (text, style), width in zip(r, _WIDTHS, strict=True)] for r in rows]
        told = [(f"  {self._subject}: ", _BOLD), (self._narration, None)] if self._subject else []
        lines = [_fitted(cells) for cells in ([], *table, [], told, [])]
        if lines != self._drawn:
            back = f"\x1b[{len(self._drawn)}F" if self._drawn else ""
            print(back + "".join(f"\x1b[2K{line}\n" for line in lines), end="", flush=True)
            self._drawn = lines

    def _row(self, session: views.Session, events: list[views.Event]) -> list[Cell]:
        name, state, move = session["name"], session["state"], session["move"]
        before = [
            e["previous"] for e in events if e["session"] == name and e["previous"] and e["previous"] != e["state"]
        ]
        return [
            (">" if name == self._subject else "", _BOLD),
            (name, _BOLD),
            (state, _COLOURS.get(state)),
            (session["reason"] or "-", None),
            (move, _BOLD if move == "you" else _DIM),
            (" < ".join(before[::-1][:TRAIL]), _DIM),
        ]


def for_output() -> Screen:
    return Table() if sys.stdout.isatty() and os.environ.get("TERM") != "dumb" else Lines()


def _fitted(cells: list[Cell]) -> str:
    """A line that wrapped would put every later frame out by a row."""
    room, line = shutil.get_terminal_size().columns - 1, ""
    for text, style in cells:
        shown, room = text[:room], max(0, room - len(text))
        line += f"\x1b[{style}m{shown}\x1b[0m" if style and not os.environ.get("NO_COLOR") else shown
    return line

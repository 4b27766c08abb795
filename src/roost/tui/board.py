"""The application: it joins the daemon's news and the person's keys to the view."""

import signal
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import App

from roost import RoostError, views
from roost.tui import keys
from roost.tui.answer_commands import Answering
from roost.tui.answer_draft import ANSWER_KEYS
from roost.tui.background_client import Link, Snapshot
from roost.tui.command_context import Desk
from roost.tui.commands import BoardCommands, SessionCommands
from roost.tui.key_guard import Guard
from roost.tui.main_screen import View

_SILENT = RoostError("daemon_silent", "the daemon does not answer", "It may be stopped or stuck.")


class Board(App[None]):
    CSS_PATH = Path(__file__).with_name("board.tcss")
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, env: Mapping[str, str], clock: Callable[[], float] = time.monotonic) -> None:
        """`env` says which roost is meant, and is what new agents are given. `clock` times the guards on keys."""
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.link = Link(env, self.call_later)
        self.view = View(env.get("HOME", ""), self._shown)
        self.desk = Desk(self, self.link, self.view)
        new_guard = partial(Guard, clock, self.call_after_refresh)
        self.guard, self.session_guard = new_guard(), new_guard()
        self._answering = Answering(self.desk, self.guard)
        self._board_commands = BoardCommands(self.desk, env.get("HOME", ""))
        self._session_commands = SessionCommands(self.desk, self.guard.disturb, new_guard)
        self._previewed: str | None = None

    def get_default_screen(self) -> View:
        return self.view

    def on_mount(self) -> None:
        self.link.open(self._take_snapshot, self._take_screen)
        self.set_interval(1, self._check_silence)

    def on_unmount(self) -> None:
        self.link.close()

    async def on_event(self, event: events.Event) -> None:
        """Keys are taken here, one by one. Bindings run later, by when fast typing could have passed for commands."""
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
        elif event.key == "ctrl+c":
            self.exit(return_code=130)
        elif self.screen is self.view:
            await self.take_key(event.key)
        else:
            self.guard.disturb()
            await super().on_event(event)

    async def take_key(self, key: str) -> None:
        if self.view.notice:
            self.desk.notify(Text())
        self.view.overview.stay()
        session = self.view.overview.selected
        if key in ANSWER_KEYS:
            await self._answering.press(key)
        elif key in keys.FOR_BOARD:
            await getattr(self._board_commands, keys.FOR_BOARD[key])()
        elif key in keys.FOR_SESSION and session:
            await self._steer(key, session)
        elif key == "enter" and self.view.snapshot and self.view.snapshot.problem:
            await self._board_commands.start_daemon()
        else:
            # The person may be typing words, some of whose letters would answer or steer.
            self.guard.disturb()
            self.session_guard.disturb()

    async def _steer(self, key: str, session: views.Session) -> None:
        if self.session_guard.admits():
            await getattr(self._session_commands, keys.FOR_SESSION[key])(session["name"], session)
        else:
            self.guard.disturb()
            self.desk.say(f"Too soon, so nothing was done. For {session['name']}, press {key} again.", "yellow")

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        self.view.snapshot = snapshot
        self.view.show()

    def _take_screen(self, name: str, capture: str) -> None:
        if name == self._previewed:
            self.view.preview.show(capture)

    def _check_silence(self) -> None:
        if self.link.is_silent:
            self._take_snapshot(Snapshot(problem=_SILENT))

    def _shown(self) -> None:
        session = self.view.overview.selected
        if (name := session["name"] if session else None) != self._previewed:
            self._previewed = name
            self.view.preview.show("")
            self.link.watch(name)
        self._answering.aim()
        self.session_guard.aim(self.view.overview.slips or None)


def run(env: Mapping[str, str]) -> int:
    """A daemon that cannot start is an error like any command's, before the screen is taken over."""

    def leave(number: int, frame: object) -> None:
        board.desk.reclaim_terminal()
        board.call_later(board.exit, return_code=128 + number)

    board = Board(env)
    board.link.start_daemon()
    signal.signal(signal.SIGTERM, leave)  # or the terminal would be left raw
    board.run()
    return board.return_code or 0

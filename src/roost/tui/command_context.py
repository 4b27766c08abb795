"""What commands work with: calls whose outcome is told in a notice, dialogs, and the terminal itself."""

import os
import subprocess
from collections.abc import Callable
from typing import TypeVar

from rich.text import Text
from textual.app import App

from roost import RoostError
from roost.tui import labels
from roost.tui.background_client import Link
from roost.tui.canvas import label
from roost.tui.dialogs import Dialog
from roost.tui.main_screen import View

T = TypeVar("T")

NOTICE_LASTS = 5.0


class Desk:
    def __init__(self, app: App[None], link: Link, view: View) -> None:
        self.app, self.link, self.client, self.view = app, link, link.client, view
        self.on_change: Callable[[], None] = lambda: None  # hears of every call, just before it is made
        self._guest: subprocess.Popen[bytes] | None = None

    def say(self, text: str, style: str = "green") -> None:
        def expire() -> None:
            if self.view.notice is notice:
                self.notify(Text())

        self.notify(notice := label(text, style))
        self.app.set_timer(NOTICE_LASTS, expire)

    def complain(self, error: RoostError) -> None:
        """It stays until the next key."""
        self.notify(labels.refusal(error))

    def notify(self, notice: Text) -> None:
        self.view.notice = notice
        self.view.show()

    def call(
        self, doing: str, request: Callable[[], T], done: Callable[[T], None], failed: Callable[[], None] = lambda: None
    ) -> None:
        def fail(error: RoostError) -> None:
            failed()
            self.complain(error)

        self.on_change()
        self.notify(label(f"{doing}…", "dim"))
        self.link.call(request, done, fail)

    async def open(self, dialog: Dialog[T], accepted: Callable[[T], None] = lambda result: None) -> None:
        """Return once the dialog has the keyboard, so that the very next key is its own."""
        await self.app.push_screen(dialog, lambda result: None if result is None else accepted(result))

    def lend_terminal(self, command: list[str]) -> None:
        # tmux refuses to nest while TMUX is set, but this is another server than the one around it.
        env = {name: value for name, value in os.environ.items() if name != "TMUX"}
        problem = ""
        with self.app.suspend():
            try:
                self._guest = subprocess.Popen(command, env=env, stderr=subprocess.PIPE)
                said = self._guest.communicate()[1].decode(errors="replace").strip()
                problem = said if self._guest.returncode else ""
            except OSError as error:
                problem = str(error)
        if problem:
            self.complain(RoostError("tmux_failed", f"cannot attach: {problem}"))
        else:
            self.notify(Text())

    def reclaim_terminal(self) -> None:
        if self._guest:
            self._guest.terminate()

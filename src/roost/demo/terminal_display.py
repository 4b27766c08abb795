"""The demo on the terminal board, with a caption that tells what is being shown."""

import shutil
import textwrap
from collections.abc import Callable, Mapping

from rich.text import Text

from roost import Client
from roost.demo import sample_sessions
from roost.demo.displays import Audience
from roost.demo.progress import Show
from roost.tui.board import Board

_CTRL_C = 130


class CaptionedBoard(Board):
    """It follows the story from session to session, until a person presses a key."""

    def __init__(self, env: Mapping[str, str], show: Show, cast: str) -> None:
        super().__init__(env)
        self._show, self._cast, self._told = show, cast, Text("The agents are starting.")
        self.begin: Callable[[], None] = lambda: None
        self.desk.on_change = lambda: setattr(show, "is_steered", True)

    def on_mount(self) -> None:
        self.set_interval(0.1, self._keep_time)
        self.begin()

    def tell(self, name: str, text: Text) -> None:
        self._told = text
        if not self._show.stays:
            self.view.overview.select(name)

    async def take_key(self, key: str) -> None:
        self._show.stays = True
        await super().take_key(key)

    def _keep_time(self) -> None:
        if not (left := self._show.left):
            self.exit()
        end = "It stays until you press q." if self._show.stays else f"Ends within {left:.0f} s; any key keeps it."
        caption = [Text(f"Demo with {self._cast}. {end}", "dim"), self._told]
        if caption != self.view.caption:
            self.view.caption = caption
            self.view.show()


class Terminal(Audience):
    sees_workday = True
    reading_time = 1.3
    lingers = 5.0

    def __init__(self, show: Show, env: Mapping[str, str], cast: str) -> None:
        super().__init__(show)
        self.board = CaptionedBoard(env, show, cast)

    def say(self, text: str) -> None:
        print(textwrap.fill(text, shutil.get_terminal_size().columns - 1, break_on_hyphens=False), flush=True)

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        if text:
            self.board.call_later(self.board.tell, name, Text.assemble((f"{name}: ", "bold"), text))

    def conclude(self, client: Client) -> None:
        last = "Your turn: tab goes to what needs you, and ? lists the keys."
        self.board.call_later(self.board.tell, sample_sessions.ASKER, Text(last))

    def watch(self, begin: Callable[[], None]) -> None:
        self.board.begin = begin
        try:
            self.board.run()
        finally:
            self.board.link.close()
        if self.board.return_code == _CTRL_C:
            raise KeyboardInterrupt
        if self.board.return_code:
            raise SystemExit(self.board.return_code)

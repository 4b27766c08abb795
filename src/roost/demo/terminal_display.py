"""Shows the demo on the terminal board, with a caption that explains each step."""

import shutil
import textwrap
from collections.abc import Callable, Mapping

from rich.text import Text

from roost import Client
from roost.demo import sample_sessions
from roost.demo.displays import Display
from roost.demo.progress import DemoProgress
from roost.tui.board import BoardApp

_CTRL_C = 130


class CaptionedBoard(BoardApp):
    """A board that selects whichever session the caption is about, until the user presses a key."""

    def __init__(self, env: Mapping[str, str], progress: DemoProgress, agent_description: str) -> None:
        super().__init__(env)
        self._progress, self._agent_description = progress, agent_description
        self._narration = Text("The agents are starting.")
        self.start_script: Callable[[], None] = lambda: None
        self.ctx.on_request = self._note_takeover

    def on_mount(self) -> None:
        self.set_interval(0.1, self._update_caption)
        self.start_script()

    def set_narration(self, name: str, text: Text) -> None:
        self._narration = text
        if not self._progress.is_kept_open:
            self.main_screen.session_list.select(name)

    async def handle_key(self, key: str) -> None:
        self._progress.is_kept_open = True
        await super().handle_key(key)

    def _note_takeover(self) -> None:
        self._progress.user_took_over = True

    def _update_caption(self) -> None:
        if not (seconds_left := self._progress.seconds_left):
            self.exit()
        countdown = f"Ends within {seconds_left:.0f} s; any key keeps it."
        end = "It stays until you press q." if self._progress.is_kept_open else countdown
        caption = [Text(f"Demo with {self._agent_description}. {end}", "dim"), self._narration]
        if caption != self.main_screen.caption:
            self.main_screen.caption = caption
            self.main_screen.show()


class TerminalDisplay(Display):
    shows_sample_sessions = True
    caption_seconds = 1.3
    linger_seconds = 5.0

    def __init__(self, progress: DemoProgress, env: Mapping[str, str], agent_description: str) -> None:
        super().__init__(progress)
        self.board = CaptionedBoard(env, progress, agent_description)

    def print_line(self, text: str) -> None:
        print(textwrap.fill(text, shutil.get_terminal_size().columns - 1, break_on_hyphens=False), flush=True)

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        if text:
            self.board.call_later(self.board.set_narration, name, Text.assemble((f"{name}: ", "bold"), text))

    def finish(self, client: Client) -> None:
        last = "Your turn: tab goes to what needs you, and ? lists the keys."
        self.board.call_later(self.board.set_narration, sample_sessions.ASKING_SESSION, Text(last))

    def run_until_over(self, start_script: Callable[[], None]) -> None:
        self.board.start_script = start_script
        try:
            self.board.run()
        finally:
            self.board.daemon.close()
        if self.board.return_code == _CTRL_C:
            raise KeyboardInterrupt
        if self.board.return_code:
            raise SystemExit(self.board.return_code)

"""How the demo is shown: silently for `--json`, as lines of text, or on the web board.

See also `terminal_display.py`.
"""

import math
import os
import select
import sys
import time
from collections.abc import Callable

from roost import Client
from roost.demo.progress import POLL_INTERVAL, DemoProgress

OpenUrl = Callable[[str], None]


class Display:
    """The base class, which shows nothing. `run_until_over` runs in the main thread, and the rest in the script's."""

    shows_tricky_states = True
    shows_sample_sessions = False
    caption_seconds = 0.0
    linger_seconds = 0.0  # how long the display stays up after the script has finished

    def __init__(self, progress: DemoProgress) -> None:
        self._progress = progress

    def print_line(self, text: str) -> None:
        pass

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        """Show that a session has changed. `text`, if given, is a caption that explains the change."""

    def finish(self, client: Client) -> None:
        """Called when the script has finished."""

    def run_until_over(self, start_script: Callable[[], None]) -> None:
        """Start the script, and block until the demo is over."""
        start_script()
        while self._progress.seconds_left:
            time.sleep(POLL_INTERVAL)


class PlainTextDisplay(Display):
    """Prints a line for each change of state, for when there is no terminal."""

    def __init__(self, progress: DemoProgress) -> None:
        super().__init__(progress)
        self._started_at, self._last_event_id = time.time(), 0

    def print_line(self, text: str) -> None:
        print(text, flush=True)

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        for event in client.events(since=self._last_event_id):
            reason = f" ({event['reason']})" if event["reason"] else ""
            self.print_line(f"{event['at'] - self._started_at:5.1f}s  {event['session']:<7}{event['state']}{reason}")
            self._last_event_id = event["id"]
        if text:
            self.print_line(f"{'':15}# {text}")


class BrowserDisplay(Display):
    """Opens the web board once the script has finished, so that the user cannot answer an ask that it waits for."""

    shows_tricky_states = False
    shows_sample_sessions = True
    linger_seconds = math.inf

    def __init__(self, progress: DemoProgress, open_url: OpenUrl, report: Callable[..., None] | None) -> None:
        """If `report` is given, it prints JSON on standard output, so all other text goes to standard error."""
        super().__init__(progress)
        self._open_url, self._report = open_url, report
        self._has_keyboard = os.isatty(0) and os.isatty(1)

    def print_line(self, text: str) -> None:
        print(text, file=sys.stderr if self._report else sys.stdout, flush=True)

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        if text:
            self.print_line(f"  {name}: {text}")

    def finish(self, client: Client) -> None:
        web = client.web()
        self.print_line(f"The web board is at {web['url']}")
        if not self._progress.is_kept_open:
            keep = " Press Enter to keep it open." if self._has_keyboard else ""
            self.print_line(f"It closes in {self._progress.seconds_left:.0f} s.{keep}")
        if self._report:  # the URL works only while the demo runs, so report it now
            self._report(url=web["url"], token=web["token"])
        elif web["one_time_url"] and os.isatty(1):
            self._open_url(web["one_time_url"])

    def run_until_over(self, start_script: Callable[[], None]) -> None:
        start_script()
        while self._progress.seconds_left:
            if select.select([0] if self._has_keyboard else [], [], [], POLL_INTERVAL)[0]:
                self._progress.is_over = not os.read(0, 4096) or self._progress.is_kept_open
                self._progress.is_kept_open = True
                if not self._progress.is_over:
                    self.print_line("It stays until you press Enter again.")

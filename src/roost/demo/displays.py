"""Who watches the demo: a program that reads its report, a reader of plain lines, or a person with a browser."""

import math
import os
import select
import sys
import time
from collections.abc import Callable

from roost import Client
from roost.demo.progress import POLL_INTERVAL, Progress

OpenUrl = Callable[[str], None]


class Display:
    """Is told nothing. `run_until_over` runs in the main thread, and the rest in the story's."""

    shows_tricky_states = True
    shows_sample_sessions = False
    caption_seconds = 0.0
    linger_seconds = 0.0  # once all is told

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def print_line(self, text: str) -> None:
        pass

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        """Something has happened to a session. The text, if any, says why that is worth seeing."""

    def finish(self, client: Client) -> None:
        """All is told."""

    def run_until_over(self, start_script: Callable[[], None]) -> None:
        """Have the story begin, and return when the show is over."""
        start_script()
        while self._progress.seconds_left:
            time.sleep(POLL_INTERVAL)


class PlainTextDisplay(Display):
    def __init__(self, progress: Progress) -> None:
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
    """The web board is opened only once it is populated, so nobody can have answered what the story waits for."""

    shows_tricky_states = False
    shows_sample_sessions = True
    linger_seconds = math.inf

    def __init__(self, progress: Progress, open_url: OpenUrl, report: Callable[..., None] | None) -> None:
        """With a report to print, talk goes to standard error."""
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
        if self._report:  # the address is of use only while the demo runs, so the report does not wait for the end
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

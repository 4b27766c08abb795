"""Who watches the demo: a program that reads its report, a reader of plain lines, or a person with a browser."""

import math
import os
import select
import sys
import time
from collections.abc import Callable

from roost import Client
from roost.demo.progress import POLL, Show

Browse = Callable[[str], None]


class Audience:
    """Is told nothing. `watch` runs in the main thread, and the rest in the story's."""

    sees_story = True
    sees_workday = False
    reading_time = 0.0
    lingers = 0.0  # once all is told

    def __init__(self, show: Show) -> None:
        self._show = show

    def say(self, text: str) -> None:
        pass

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        """Something has happened to a session. The text, if any, says why that is worth seeing."""

    def conclude(self, client: Client) -> None:
        """All is told."""

    def watch(self, begin: Callable[[], None]) -> None:
        """Have the story begin, and return when the show is over."""
        begin()
        while self._show.left:
            time.sleep(POLL)


class Lines(Audience):
    def __init__(self, show: Show) -> None:
        super().__init__(show)
        self._began, self._printed = time.time(), 0

    def say(self, text: str) -> None:
        print(text, flush=True)

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        for event in client.events(since=self._printed):
            reason = f" ({event['reason']})" if event["reason"] else ""
            self.say(f"{event['at'] - self._began:5.1f}s  {event['session']:<7}{event['state']}{reason}")
            self._printed = event["id"]
        if text:
            self.say(f"{'':15}# {text}")


class Browser(Audience):
    """The web board is opened only once it is populated, so nobody can have answered what the story waits for."""

    sees_story = False
    sees_workday = True
    lingers = math.inf

    def __init__(self, show: Show, browse: Browse, report: Callable[..., None] | None) -> None:
        """With a report to print, talk goes to standard error."""
        super().__init__(show)
        self._browse, self._report = browse, report
        self._has_keyboard = os.isatty(0) and os.isatty(1)

    def say(self, text: str) -> None:
        print(text, file=sys.stderr if self._report else sys.stdout, flush=True)

    def narrate(self, client: Client, name: str, text: str | None) -> None:
        if text:
            self.say(f"  {name}: {text}")

    def conclude(self, client: Client) -> None:
        web = client.web()
        self.say(f"The web board is at {web['url']}")
        if not self._show.stays:
            keep = " Press Enter to keep it open." if self._has_keyboard else ""
            self.say(f"It closes in {self._show.left:.0f} s.{keep}")
        if self._report:  # the address is of use only while the demo runs, so the report does not wait for the end
            self._report(url=web["url"], token=web["token"])
        elif web["one_time_url"] and os.isatty(1):
            self._browse(web["one_time_url"])

    def watch(self, begin: Callable[[], None]) -> None:
        begin()
        while self._show.left:
            if select.select([0] if self._has_keyboard else [], [], [], POLL)[0]:
                self._show.is_over = not os.read(0, 4096) or self._show.stays
                self._show.stays = True
                if not self._show.is_over:
                    self.say("It stays until you press Enter again.")

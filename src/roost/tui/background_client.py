"""The board's line to the daemon. Every call is made in a thread, so a slow daemon freezes nothing."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar, get_args

from roost import Client, RoostError, views
from roost.core.events import EventKind
from roost.home import Home
from roost.views.teams import Team

T = TypeVar("T")

# Some facts, such as whether an answer was seen, change with no event.
LOOK_EVERY = 1.0
# A flood of events costs the daemon at most twenty listings a second, and with many sessions this share of its time.
LEAST_GAP, BUSIEST_SHARE = 0.05, 0.2
# A screen is read at the first rate while it changes, and slows to the second.
SCREEN_EVERY = (0.2, 1.0)
# A daemon that takes longer over a listing is stopped or stuck.
SILENT_AFTER = 5.0
_KINDS = get_args(EventKind)


@dataclass(frozen=True)
class Snapshot:
    sessions: list[views.Session] = field(default_factory=list)
    asks: list[views.Ask] = field(default_factory=list)
    teams: list[Team] = field(default_factory=list)
    problem: RoostError | None = None


class Link:
    """It brings back a daemon that crashed, but not one that was stopped."""

    def __init__(self, env: Mapping[str, str], deliver: Callable[[Callable[[], None]], object]) -> None:
        """`deliver` runs a function in the board's own thread."""
        self.client, self._socket, self._deliver = Client(env, start_daemon=False), Home(env).api_socket, deliver
        self._closed, self._stale, self._turned = threading.Event(), threading.Event(), threading.Event()
        self._starting = threading.Lock()
        self._asked_at: float | None = None
        self._watched: str | None = None

    def open(self, on_snapshot: Callable[[Snapshot], None], on_screen: Callable[[str, str], None]) -> None:
        _in_thread(lambda: self._list(on_snapshot))
        _in_thread(lambda: self._preview(on_screen))
        _in_thread(self._follow)

    def close(self) -> None:
        """No daemon is started once this has returned."""
        with self._starting:
            for signal in (self._closed, self._stale, self._turned):
                signal.set()

    @property
    def is_silent(self) -> bool:
        asked_at = self._asked_at
        return asked_at is not None and time.monotonic() - asked_at > SILENT_AFTER

    def watch(self, name: str | None) -> None:
        if name != self._watched:
            self._watched = name
            self._turned.set()

    def call(self, request: Callable[[], T], done: Callable[[T], None], failed: Callable[[RoostError], None]) -> None:
        def run() -> None:
            try:
                result = request()
            except RoostError as error:
                refusal = error
                self._deliver(lambda: failed(refusal))
            else:
                self._deliver(lambda: done(result))
            self._stale.set()

        _in_thread(run)

    def start_daemon(self) -> None:
        with self._starting:
            if not self._closed.is_set():
                self.client.daemon_start()

    def _list(self, on_snapshot: Callable[[Snapshot], None]) -> None:
        while not self._closed.is_set():
            self._stale.clear()
            began = time.monotonic()
            snapshot = self._snapshot()
            took = time.monotonic() - began
            self._hand_over(on_snapshot, snapshot)
            if snapshot.problem and os.path.exists(self._socket):  # a daemon that is stopped removes its socket
                with contextlib.suppress(RoostError):
                    self.start_daemon()
            gap = min(max(took / BUSIEST_SHARE - took, LEAST_GAP), LOOK_EVERY)
            self._closed.wait(gap)
            self._stale.wait(LOOK_EVERY - gap)

    def _snapshot(self) -> Snapshot:
        self._asked_at = time.monotonic()
        try:
            sessions = self.client.ls()
            asks = self.client.feed() if any(session["asks"] for session in sessions) else []
            return Snapshot(sessions, asks, self.client.teams() if any(session["team"] for session in sessions) else [])
        except RoostError as error:
            return Snapshot(problem=error)
        finally:
            self._asked_at = None

    def _follow(self) -> None:
        while not self._closed.is_set():
            with contextlib.suppress(RoostError):  # the listing meets the same error, and reports it
                for _ in self.client.follow(kinds=_KINDS):
                    if self._closed.is_set():
                        return
                    self._stale.set()
            self._stale.set()
            self._closed.wait(LOOK_EVERY)

    def _preview(self, on_screen: Callable[[str, str], None]) -> None:
        fastest, slowest = SCREEN_EVERY
        pause, last = fastest, None
        while not self._closed.is_set():
            self._turned.clear()
            with contextlib.suppress(RoostError):
                if name := self._watched:
                    screen = self.client.screen(name)
                    pause = min(pause + fastest, slowest) if screen == last else fastest
                    last = screen
                    self._hand_over(on_screen, name, screen)
            self._turned.wait(pause)

    def _hand_over(self, receiver: Callable[..., None], *news: object) -> None:
        """Wait until the board has taken it, so that nothing piles up while the person is attached to an agent."""
        taken = threading.Event()

        def take() -> None:
            taken.set()
            receiver(*news)

        self._deliver(take)
        while not taken.wait(LOOK_EVERY) and not self._closed.is_set():
            pass


def _in_thread(work: Callable[[], None]) -> None:
    """Not an executor's thread, which would keep the process until a call that hangs has ended."""
    threading.Thread(target=work, daemon=True).start()

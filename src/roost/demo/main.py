"""`roost demo`, on a scratch machine that is gone afterwards, however it ends."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict

from roost import Client, RoostError, agents
from roost.demo import agent_choice, sample_sessions, tricky_states
from roost.demo.displays import Audience, Browse, Browser, Lines
from roost.demo.driver import Director, WrongState
from roost.demo.progress import Cut, Show
from roost.rehearsal.scratch_machine import Stage

# From here on nobody is given time to read, so that a slow machine still finishes.
HURRY_AFTER = 27


class _Demo:
    """The story is told in a thread, while the main one serves the audience and keeps the time."""

    def __init__(self, show: Show, stage: Stage, stand_in: bool, as_json: bool, browse: Browse | None) -> None:
        self._show, self._stage, self._as_json, self._browse = show, stage, as_json, browse
        self._cast = agent_choice.choose(stage, stand_in)
        # Were the story to start a daemon, it could do so after the stage has been cleared.
        self._client = Client(stage.env, start_daemon=False)
        self._director = Director(stage, self._client, show, self._narrate)
        self._teller = threading.Thread(target=self._tell, daemon=True)
        self._failure: BaseException | None = None
        self._is_told = self._has_reported = False
        self.on_signal: Callable[[int], None] = lambda number: None
        self._audience = self._choose_audience()

    def perform(self) -> str | None:
        """What went wrong, if anything."""
        self._audience.say(f"{self._cast.notice} The model is scripted: no account, no network.")
        self._audience.say(f"Everything happens in {self._stage.root}, which is removed afterwards.")
        self._client.daemon_start()
        try:
            self._audience.watch(self._teller.start)
            failure, is_stuck = self._failure, self._show.is_stuck and not (self._is_told or self._show.stays)
        finally:
            self.on_signal = lambda number: None
            self._clear()
        if isinstance(failure, WrongState):
            return str(failure)
        if failure:
            raise failure
        return f"time ran out while it waited for {self._show.awaited}" if is_stuck else None

    def report(self, problem: str | None) -> None:
        self._print_json(problem)
        if problem:
            print(f"roost: [demo_failed] {problem}", file=sys.stderr)
            return
        count, outcome = len(self._director.checks), "The demo is over."
        if not self._show.stays and not self._is_told:
            outcome = f"This machine is too busy to show it all in time. Checks that held: {count}."
        elif not self._show.stays and count:
            outcome = f"All {count} checks held, in {self._show.elapsed:.0f} s."
        self._audience.say(f"{outcome} Now try `roost new`.")

    def _tell(self) -> None:
        audience, show = self._audience, self._show
        try:
            with self._unless_steered():
                if audience.sees_workday:
                    sample_sessions.tell(self._director, self._cast.part)
                if audience.sees_story:
                    tricky_states.tell(self._director, self._cast.part)
            self._is_told = True
            audience.conclude(self._client)
            show.end_within(audience.lingers)
        except BaseException as failure:  # the main thread raises it, unless the show was over by then
            self._failure, show.is_over = failure, True

    @contextlib.contextmanager
    def _unless_steered(self) -> Iterator[None]:
        try:
            yield
        except (Cut, WrongState, RoostError):
            if self._show.is_over or not self._show.is_steered:
                raise
            self._director.end_all()

    def _narrate(self, name: str, text: str | None) -> None:
        self._audience.narrate(self._client, name, text)
        if text and (self._show.stays or self._show.elapsed < HURRY_AFTER):
            self._show.pause(self._audience.reading_time)

    def _clear(self) -> None:
        """Ending the daemon ends any call that the story is in. Its files go only once it can make no more."""
        self._show.is_over = True
        self._stage.close(keep_files=True)
        if self._teller.is_alive():
            self._teller.join()
        self._stage.close()

    def _choose_audience(self) -> Audience:
        if self._browse:
            return Browser(self._show, self._browse, self._print_json if self._as_json else None)
        if self._as_json:
            return Audience(self._show)
        if not (os.isatty(0) and os.isatty(1)) or os.environ.get("TERM") == "dumb":
            return Lines(self._show)
        from roost.demo.terminal_display import Terminal

        def on_signal(number: int) -> None:
            terminal.board.desk.reclaim_terminal()
            if number == signal.SIGHUP and terminal.board.is_running:
                terminal.board.link.close()
                self._clear()
                os._exit(128 + number)  # the board could wait for ever to draw on a terminal that is gone

        title = self._cast.part.TITLE
        terminal = Terminal(
            self._show, self._stage.env, "a stand-in agent" if self._cast.is_stand_in else f"real {title}"
        )
        self.on_signal = on_signal
        return terminal

    def _print_json(self, problem: str | None = None, **more: object) -> None:
        if self._as_json and not self._has_reported:
            self._has_reported = True
            outcome = {
                "ok": problem is None,
                "complete": self._is_told,
                "problem": problem,
                "seconds": round(self._show.elapsed, 1),
            }
            setting = {"agent": agents.DEFAULT, "stand_in": self._cast.is_stand_in, "folder": str(self._stage.root)}
            checks = [asdict(check) | {"ok": check.ok} for check in self._director.checks]
            print(json.dumps({**outcome, **setting, "checks": checks, **more}), flush=True)


def run(stand_in: bool, as_json: bool, browse: Browse | None = None) -> int:
    """With `browse`, which opens an address, it shows the web board.

    A signal only asks for the end, so it never cuts short the making or the clearing of the stage.
    """
    show, demo = Show(), None

    def receive(number: int, frame: object) -> None:
        if not show.signal:
            show.signal = number
            if demo:
                demo.on_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, receive)
    with Stage({}) as stage:
        demo = _Demo(show, stage, stand_in, as_json, browse)
        try:
            problem = demo.perform()
        except RoostError as error:
            hint = error.hint if str(stage.root) not in error.hint else ""  # that folder is about to go
            problem = f"{error.message}\n{hint}".strip()
    if show.signal:
        return 128 + show.signal
    demo.report(problem)
    return 1 if problem else 0

"""Runs `roost demo` on a scratch machine, which is always removed afterwards."""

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
from roost.demo.displays import BrowserDisplay, Display, OpenUrl, PlainTextDisplay
from roost.demo.driver import Driver, WrongState
from roost.demo.progress import Cancelled, DemoProgress
from roost.rehearsal.scratch_machine import ScratchMachine

# After this many seconds the demo stops pausing for captions, so that a slow machine still finishes.
HURRY_AFTER = 27


class _Demo:
    """One run of the demo. The script runs in a thread, while the main thread runs the display and watches the time."""

    def __init__(
        self, progress: DemoProgress, machine: ScratchMachine, stand_in: bool, as_json: bool, open_url: OpenUrl | None
    ) -> None:
        self._progress, self._machine, self._as_json, self._open_url = progress, machine, as_json, open_url
        self._choice = agent_choice.choose(machine, stand_in)
        # The script must not start a daemon, because it could do so after the machine has been removed.
        self._client = Client(machine.env, start_daemon=False)
        self._driver = Driver(machine, self._client, progress, self._narrate)
        self._script_thread = threading.Thread(target=self._run_script, daemon=True)
        self._failure: BaseException | None = None
        self._is_complete = self._has_reported = False
        self.on_signal: Callable[[int], None] = lambda number: None
        self._display = self._choose_display()

    def run(self) -> str | None:
        """Run the demo, and return what went wrong, or None if nothing did."""
        self._display.print_line(f"{self._choice.notice} The model is scripted: no account, no network.")
        self._display.print_line(f"Everything happens in {self._machine.root}, which is removed afterwards.")
        self._client.daemon_start()
        try:
            self._display.run_until_over(self._script_thread.start)
            failure = self._failure
            is_stuck = self._progress.is_stuck and not (self._is_complete or self._progress.is_kept_open)
        finally:
            self.on_signal = lambda number: None
            self._clean_up()
        if isinstance(failure, WrongState):
            return str(failure)
        if failure:
            raise failure
        return f"time ran out while it waited for {self._progress.waiting_for}" if is_stuck else None

    def report(self, problem: str | None) -> None:
        self._print_json(problem)
        if problem:
            print(f"roost: [demo_failed] {problem}", file=sys.stderr)
            return
        count, outcome = len(self._driver.checks), "The demo is over."
        if not self._progress.is_kept_open and not self._is_complete:
            outcome = f"This machine is too busy to show it all in time. Checks that held: {count}."
        elif not self._progress.is_kept_open and count:
            outcome = f"All {count} checks held, in {self._progress.elapsed:.0f} s."
        self._display.print_line(f"{outcome} Now try `roost new`.")

    def _run_script(self) -> None:
        display, progress = self._display, self._progress
        try:
            with self._tolerating_user_changes():
                if display.shows_sample_sessions:
                    sample_sessions.run(self._driver, self._choice.agent)
                if display.shows_tricky_states:
                    tricky_states.run(self._driver, self._choice.agent)
            self._is_complete = True
            display.finish(self._client)
            progress.end_within(display.linger_seconds)
        except BaseException as failure:  # the main thread re-raises it, unless the demo had already ended
            self._failure, progress.is_over = failure, True

    @contextlib.contextmanager
    def _tolerating_user_changes(self) -> Iterator[None]:
        """End the script quietly if it fails because the user has changed a session."""
        try:
            yield
        except (Cancelled, WrongState, RoostError):
            if self._progress.is_over or not self._progress.user_took_over:
                raise
            self._driver.finish_all_commands()

    def _narrate(self, name: str, text: str | None) -> None:
        self._display.narrate(self._client, name, text)
        if text and (self._progress.is_kept_open or self._progress.elapsed < HURRY_AFTER):
            self._progress.pause(self._display.caption_seconds)

    def _clean_up(self) -> None:
        """Kill the processes, which unblocks the script's thread, and delete the files once that thread has ended."""
        self._progress.is_over = True
        self._machine.close(keep_files=True)
        if self._script_thread.is_alive():
            self._script_thread.join()
        self._machine.close()

    def _choose_display(self) -> Display:
        if self._open_url:
            return BrowserDisplay(self._progress, self._open_url, self._print_json if self._as_json else None)
        if self._as_json:
            return Display(self._progress)
        if not (os.isatty(0) and os.isatty(1)) or os.environ.get("TERM") == "dumb":
            return PlainTextDisplay(self._progress)
        from roost.demo.terminal_display import TerminalDisplay

        def on_signal(number: int) -> None:
            terminal.board.ctx.end_foreground_command()
            if number == signal.SIGHUP and terminal.board.is_running:
                terminal.board.daemon.close()
                self._clean_up()
                os._exit(128 + number)  # the board could block for ever drawing on a closed terminal

        agent = "a stand-in agent" if self._choice.is_stand_in else f"real {self._choice.agent.TITLE}"
        terminal = TerminalDisplay(self._progress, self._machine.env, agent)
        self.on_signal = on_signal
        return terminal

    def _print_json(self, problem: str | None = None, **more: object) -> None:
        if self._as_json and not self._has_reported:
            self._has_reported = True
            seconds = round(self._progress.elapsed, 1)
            outcome = {"ok": problem is None, "complete": self._is_complete, "problem": problem, "seconds": seconds}
            setting = {"agent": agents.DEFAULT, "stand_in": self._choice.is_stand_in, "folder": str(self._machine.root)}
            checks = [asdict(check) | {"ok": check.ok} for check in self._driver.checks]
            print(json.dumps({**outcome, **setting, "checks": checks, **more}), flush=True)


def run(stand_in: bool, as_json: bool, open_url: OpenUrl | None = None) -> int:
    """Run the demo and return its exit status. If `open_url` is given, show the web board with it.

    The signal handler only sets a flag, so a signal never interrupts setting up or removing the scratch machine.
    """
    progress, demo = DemoProgress(), None

    def receive(number: int, frame: object) -> None:
        if not progress.signal:
            progress.signal = number
            if demo:
                demo.on_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, receive)
    with ScratchMachine() as machine:
        demo = _Demo(progress, machine, stand_in, as_json, open_url)
        try:
            problem = demo.run()
        except RoostError as error:
            hint = error.hint if str(machine.root) not in error.hint else ""  # that folder is about to be deleted
            problem = f"{error.message}\n{hint}".strip()
    if progress.signal:
        return 128 + progress.signal
    demo.report(problem)
    return 1 if problem else 0

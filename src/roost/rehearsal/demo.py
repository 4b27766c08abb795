"""`roost demo`: the story, told on a scratch machine that is gone afterwards, however it ends."""

import contextlib
import importlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from types import FrameType
from typing import cast

from roost import RoostError, agents
from roost.rehearsal import screens, story
from roost.rehearsal.director import Check, Director, WrongState
from roost.rehearsal.stage import Stage

# With starting Python and clearing up, that is 40 seconds at most.
TIME_LIMIT = 35
# From here on nobody is given time to read, so that a slow machine still finishes.
HURRY_AFTER = 20
VERSION_WITHIN = 8
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


class _Signalled(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


class _Signals:
    """Signals cut the story short, but never the making or the clearing of the stage."""

    def __init__(self) -> None:
        self._first: int | None = None
        self._is_heeded = False

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        before = {number: signal.signal(number, self._receive) for number in _ENDINGS}
        signal.alarm(TIME_LIMIT)
        try:
            yield
        finally:
            signal.alarm(0)
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextlib.contextmanager
    def heeded(self) -> Iterator[None]:
        self._is_heeded = True
        try:
            if self._first:
                raise _Signalled(self._first)
            yield
        finally:
            self._is_heeded = False

    def _receive(self, number: int, frame: FrameType | None) -> None:
        self._first = self._first or number
        if self._is_heeded:
            self._is_heeded = False
            raise _Signalled(number)


class _Demo:
    def __init__(self, screen: screens.Screen, stand_in: bool) -> None:
        self._screen, self._began = screen, time.monotonic()
        self._agent = agents.AGENTS[agents.DEFAULT]
        self._part = cast(story.Part, importlib.import_module(f"{agents.__name__}.{self._agent.name}.demo"))
        self._stand_in = stand_in
        self._checks: list[Check] = []

    def perform(self, stage: Stage, signals: _Signals) -> str | None:
        """What went wrong, if anything."""
        director = Director(stage, self._note)
        try:
            with signals.heeded():
                self._screen.say(f"{self._cast(stage)} The model is scripted: no account, no network.")
                self._screen.say(f"Everything happens in {stage.root}, which is removed afterwards.")
                stage.client.daemon_start()
                with self._screen.showing(stage.client):
                    story.tell(director, self._part)
                director.expect_no_more()
        except WrongState as error:
            return str(error)
        except RoostError as error:
            return f"{error.message}\n{error.hint}".strip()
        except _Signalled as signalled:
            if signalled.number != signal.SIGALRM:
                raise
            return f"after {TIME_LIMIT} seconds it was still waiting for {director.awaited}"
        return None

    def report(self, stage: Stage, problem: str | None, as_json: bool) -> None:
        seconds = round(time.monotonic() - self._began, 1)
        if as_json:
            outcome = {"ok": problem is None, "problem": problem, "seconds": seconds}
            setting = {"agent": self._agent.name, "stand_in": self._stand_in, "folder": str(stage.root)}
            checks = [asdict(check) | {"ok": check.ok} for check in self._checks]
            print(json.dumps({**outcome, **setting, "checks": checks}))
        if problem:
            print(f"roost: [demo_failed] {problem}", file=sys.stderr)
        else:
            self._screen.say(f"All {len(self._checks)} checks held, in {seconds:.0f} s. Now try `roost new`.")

    def _cast(self, stage: Stage) -> str:
        """Put the real agent or its stand-in on the stage, and say which."""
        title, command, why = self._part.TITLE, self._agent.command[0], "as asked"
        if not self._stand_in:
            program = shutil.which(command)
            if program and _runs_on(stage, command, os.path.abspath(program)):
                return f"The agents are the real {title}."
            why = f"since {program} does not run in a scratch home" if program else "which is not on PATH"
        self._stand_in = True
        stage.script(command, f'exec {shlex.join(self._part.STAND_IN)} "$@"')
        return f"The agents are a stand-in for {title}, {why}."

    def _note(self, check: Check) -> None:
        self._checks.append(check)
        if check.ok and check.narration:
            self._screen.narrate(check.session, check.narration)
            time.sleep(self._screen.reading_time if time.monotonic() - self._began < HURRY_AFTER else 0)


def run(stand_in: bool, as_json: bool) -> int:
    demo, signals = _Demo(screens.Screen() if as_json else screens.for_output(), stand_in), _Signals()
    try:
        with signals.held(), Stage({}) as stage:
            problem = demo.perform(stage, signals)
    except _Signalled as signalled:
        return 128 + signalled.number
    demo.report(stage, problem, as_json)
    return 1 if problem else 0


def _runs_on(stage: Stage, command: str, program: str) -> bool:
    """A launcher needs the user's PATH to find its interpreter. A version manager's may also need their home."""
    stage.env["PATH"] = os.pathsep.join([str(stage.bin), *map(os.path.abspath, os.get_exec_path()), os.defpath])
    launcher = stage.script(command, f'exec {shlex.quote(program)} "$@"')
    try:
        subprocess.run(
            [launcher, "--version"],
            env=stage.env,
            cwd=stage.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=VERSION_WITHIN,
            check=True,
        )
    except subprocess.SubprocessError:
        return False
    return True

"""`roost doctor --rehearse`: each installed agent on a scratch machine that is gone afterwards, however it ends."""

import asyncio
import contextlib
import os
import platform
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from roost import RoostError, agents
from roost.agents import rehearsals
from roost.agents.base import Agent
from roost.agents.keymap import Setup
from roost.rehearsal.scratch_machine import Stage
from roost.rehearsal.steps import StepFailed, Steps
from roost.system import aliases

STEPS = ("start", "turn", "permission", "interrupt", "resume")
# Several times what the slowest step takes, so that a busy machine is not reported as a broken one.
STEP_LIMIT = 90
_NEEDED_BY_THE_REST = ("start", "turn")
_DISPLAY_VARIABLES = ("NO_COLOR", "FORCE_COLOR", "COLORTERM", "COLORFGBG")
_DOES_NOT_RUN = (
    "it does not run in a scratch home. If a version manager starts it, put the program's own folder first on PATH."
)
# A definition can export a key, so it is never run in a scratch home.
_IS_ALIAS = "it is only an alias or a function in your shell. Put the program's own folder on PATH."
_VERSION = re.compile(r"\d+(\.\d+)+[a-z]?")
_FOLDERS = re.compile(r"(?<![\w~.])(/[^\s/'\"`:]+)+/(?=[^\s/])")


@dataclass(frozen=True)
class Step:
    name: str
    result: Literal["ok", "failed", "skipped"]
    seconds: float = 0.0
    problem: str | None = None


@dataclass(frozen=True)
class Result:
    agent: str
    version: str | None
    tested_version: str | None
    settings: list[str]  # the names of the person's that were copied
    steps: list[Step]
    seconds: float

    @property
    def ok(self) -> bool:
        return all(step.result == "ok" for step in self.steps)


class _OutOfTime(BaseException):
    """It is no `Exception`, so that nothing between the alarm and the step can swallow it."""


class _Signals:
    """A signal ends a step at once, but never cuts short the making or the clearing of a scratch machine."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._is_in_step = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM):
            signal.signal(number, self._receive)

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        self._is_in_step = True
        signal.alarm(STEP_LIMIT)
        try:
            self.exit_if_asked()
            yield
        finally:
            self._is_in_step = False
            signal.alarm(0)

    def exit_if_asked(self) -> None:
        if self._received:
            raise SystemExit(128 + self._received)

    def _receive(self, number: int, frame: object) -> None:
        if number != signal.SIGALRM:
            self._received = self._received or number
        if self._is_in_step:
            self._is_in_step = False
            self.exit_if_asked()
            raise _OutOfTime


def machine() -> dict[str, str | None]:
    """What a bug report should say of this machine, and nothing that identifies it."""
    system = f"macOS {platform.mac_ver()[0]}" if platform.system() == "Darwin" else platform.system()
    tmux = None
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        tmux = _version(subprocess.run(["tmux", "-V"], capture_output=True, text=True, timeout=10).stdout)
    return {"system": f"{system} {platform.machine()}", "python": platform.python_version(), "tmux": tmux}


def run(names: Sequence[str], env: Mapping[str, str], on_start: Callable[[str], None]) -> list[Result]:
    """Rehearse the named agents, or all that are installed. `env` is the person's."""
    chosen, signals, results = _chosen(names, env), _Signals(), []
    for agent, program in chosen:
        if program is None:
            steps = [Step(STEPS[0], "failed", problem=_IS_ALIAS), *(Step(name, "skipped") for name in STEPS[1:])]
            results.append(Result(agent.name, None, agent.tested_version, [], steps, 0.0))
            continue
        on_start(agent.name)
        with Stage({}) as stage:
            results.append(_rehearse(agent, program, stage, env, signals))
        signals.exit_if_asked()
    return results


def _chosen(names: Sequence[str], env: Mapping[str, str]) -> list[tuple[Agent, str | None]]:
    """Each agent with its program, which is None for one that only the person's shell knows."""
    known, named = agents.AGENTS, list(dict.fromkeys(name.lower() for name in names))
    if unknown := [name for name in named if name not in known]:
        raise RoostError("unknown_agent", f"roost cannot rehearse {unknown[0]!r}", f"It can: {', '.join(known)}.")
    programs = {name: _program(known[name], env) for name in named or known}
    defined = asyncio.run(aliases.find([known[name].command[0] for name, path in programs.items() if not path], env))
    installed = [name for name, path in programs.items() if path or known[name].command[0] in defined]
    if missing := [name for name in named or installed or [agents.DEFAULT] if name not in installed]:
        raise RoostError("agent_missing", f"{missing[0]} is not on PATH", f"Install it: {known[missing[0]].install}")
    return [(known[name], programs[name]) for name in installed]


def _program(agent: Agent, env: Mapping[str, str]) -> str | None:
    folders = (os.path.join(env.get("HOME", "/"), folder) for folder in rehearsals.of(agent.name).install_folders)
    found = shutil.which(agent.command[0], path=os.pathsep.join([env.get("PATH", os.defpath), *folders]))
    return found and os.path.abspath(found)


def _rehearse(agent: Agent, program: str, stage: Stage, env: Mapping[str, str], signals: _Signals) -> Result:
    began, rehearsal, person = time.monotonic(), rehearsals.of(agent.name), Setup(env, env.get("HOME", "/"))
    variables = {name: env[name] for name in (*_DISPLAY_VARIABLES, *rehearsal.display_variables) if name in env}
    settings = [*dict.fromkeys(rehearsal.copy_settings(person, stage.home)), *variables]
    stage.env |= variables | rehearsal.quick_start(stage.folder("cache"))
    printed = None
    with contextlib.suppress(_OutOfTime), signals.step():
        printed = stage.install(agent.command[0], program, STEP_LIMIT)
    performer, done = Steps(stage, agent.name, rehearsal), list[Step]()
    for name in STEPS:
        if any(step.result == "failed" and step.name in _NEEDED_BY_THE_REST for step in done):
            done.append(Step(name, "skipped"))
            continue
        step_began = time.monotonic()
        problem = _attempt(performer, name, signals) if printed is not None else _DOES_NOT_RUN
        private = problem and _without_paths(problem, stage, person.home)
        done.append(Step(name, "failed" if problem else "ok", _since(step_began), private))
    return Result(agent.name, _version(printed or ""), agent.tested_version, settings, done, _since(began))


def _attempt(performer: Steps, name: str, signals: _Signals) -> str | None:
    """What went wrong, if anything."""
    try:
        with signals.step():
            getattr(performer, name)()
    except StepFailed as failure:
        return str(failure)
    except RoostError as error:
        return f"{error.message}. {error.hint}" if error.code == "no_key" else error.message
    except _OutOfTime:
        late = f"it waited {STEP_LIMIT} s for {performer.awaited}"
        with contextlib.suppress(RoostError, _OutOfTime), signals.step():
            return f"{late}: {performer.situation()}"
        return late
    return None


def _without_paths(text: str, stage: Stage, home: str) -> str:
    """The scratch home stands for the person's. Of any other path, only the last part is left."""
    text = text.replace(str(stage.home), "~")
    text = re.sub(rf"{re.escape(home.rstrip('/'))}(?![\w.-])", "/home", text) if home.strip("/") else text
    return " ".join(_FOLDERS.sub("…/", text).split())


def _version(printed: str) -> str | None:
    return found[0] if (found := _VERSION.search(printed)) else None


def _since(moment: float) -> float:
    return round(time.monotonic() - moment, 1)

"""Runs `roost doctor --rehearse`: tries each installed agent on a scratch machine that is always removed afterwards."""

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
from roost.agents.keymap import SettingsContext
from roost.rehearsal.scratch_machine import ScratchMachine
from roost.rehearsal.steps import StepFailed, Steps
from roost.system import aliases

STEPS = ("start", "turn", "permission", "interrupt", "resume")
# Several times what the slowest step takes, so that a busy machine is not reported as a broken one.
STEP_TIMEOUT = 90
_PREREQUISITE_STEPS = ("start", "turn")
_DISPLAY_VARIABLES = ("NO_COLOR", "FORCE_COLOR", "COLORTERM", "COLORFGBG")
_DOES_NOT_RUN = (
    "it does not run in a scratch home. If a version manager starts it, put the program's own folder first on PATH."
)
# An alias or a shell function can export an API key, so it is never run in a scratch home.
_IS_ALIAS = "it is only an alias or a function in your shell. Put the program's own folder on PATH."
_VERSION = re.compile(r"\d+(\.\d+)+[a-z]?")
_FOLDERS = re.compile(r"(?<![\w~.])(/[^\s/'\"`:]+)+/(?=[^\s/])")


@dataclass(frozen=True)
class StepResult:
    name: str
    result: Literal["ok", "failed", "skipped"]
    seconds: float = 0.0
    problem: str | None = None


@dataclass(frozen=True)
class AgentReport:
    agent: str
    version: str | None
    tested_version: str | None
    settings: list[str]  # the names of the user's settings that were copied
    steps: list[StepResult]
    seconds: float

    @property
    def ok(self) -> bool:
        return all(step.result == "ok" for step in self.steps)


class _StepTimeout(BaseException):
    """Raised when a step runs out of time. It is not an `Exception`, so no `except Exception` can swallow it."""


class _SignalHandler:
    """Lets a signal or a timeout end a step at once, but defers it while a scratch machine is set up or removed."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._is_in_step = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM):
            signal.signal(number, self._receive)

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        self._is_in_step = True
        signal.alarm(STEP_TIMEOUT)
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
            raise _StepTimeout


def platform_info() -> dict[str, str | None]:
    """Return the system, Python and tmux versions for a bug report, with nothing that identifies the machine."""
    system = f"macOS {platform.mac_ver()[0]}" if platform.system() == "Darwin" else platform.system()
    tmux = None
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        tmux = _parse_version(subprocess.run(["tmux", "-V"], capture_output=True, text=True, timeout=10).stdout)
    return {"system": f"{system} {platform.machine()}", "python": platform.python_version(), "tmux": tmux}


def run(names: Sequence[str], env: Mapping[str, str], on_start: Callable[[str], None]) -> list[AgentReport]:
    """Rehearse the named agents, or all that are installed. `env` is the user's environment."""
    chosen, signals, results = _find_agents(names, env), _SignalHandler(), []
    for agent, program in chosen:
        if program is None:
            steps = [StepResult(STEPS[0], "failed", problem=_IS_ALIAS)]
            steps += [StepResult(name, "skipped") for name in STEPS[1:]]
            results.append(AgentReport(agent.name, None, agent.tested_version, [], steps, 0.0))
            continue
        on_start(agent.name)
        with ScratchMachine() as machine:
            results.append(_rehearse(agent, program, machine, env, signals))
        signals.exit_if_asked()
    return results


def _find_agents(names: Sequence[str], env: Mapping[str, str]) -> list[tuple[Agent, str | None]]:
    """Return each agent with the path of its program. The path is None if it is only a shell alias or function."""
    known, named = agents.AGENTS, list(dict.fromkeys(name.lower() for name in names))
    if unknown := [name for name in named if name not in known]:
        raise RoostError("unknown_agent", f"roost cannot rehearse {unknown[0]!r}", f"It can: {', '.join(known)}.")
    programs = {name: _find_program(known[name], env) for name in named or known}
    defined = asyncio.run(aliases.find([known[name].command[0] for name, path in programs.items() if not path], env))
    installed = [name for name, path in programs.items() if path or known[name].command[0] in defined]
    if missing := [name for name in named or installed or [agents.DEFAULT] if name not in installed]:
        raise RoostError("agent_missing", f"{missing[0]} is not on PATH", f"Install it: {known[missing[0]].install}")
    return [(known[name], programs[name]) for name in installed]


def _find_program(agent: Agent, env: Mapping[str, str]) -> str | None:
    folders = (os.path.join(env.get("HOME", "/"), folder) for folder in rehearsals.of(agent.name).install_folders)
    found = shutil.which(agent.command[0], path=os.pathsep.join([env.get("PATH", os.defpath), *folders]))
    return found and os.path.abspath(found)


def _rehearse(
    agent: Agent, program: str, machine: ScratchMachine, env: Mapping[str, str], signals: _SignalHandler
) -> AgentReport:
    began, rehearsal = time.monotonic(), rehearsals.of(agent.name)
    user_setup = SettingsContext(env, env.get("HOME", "/"))
    variables = {name: env[name] for name in (*_DISPLAY_VARIABLES, *rehearsal.display_variables) if name in env}
    settings = [*dict.fromkeys(rehearsal.copy_settings(user_setup, machine.home)), *variables]
    machine.env |= variables | rehearsal.quick_start(machine.folder("cache"))
    version_output = None
    with contextlib.suppress(_StepTimeout), signals.step():
        version_output = machine.install(agent.command[0], program, STEP_TIMEOUT)
    steps, done = Steps(machine, agent.name, rehearsal), list[StepResult]()
    for name in STEPS:
        if any(step.result == "failed" and step.name in _PREREQUISITE_STEPS for step in done):
            done.append(StepResult(name, "skipped"))
            continue
        step_began = time.monotonic()
        problem = _run_step(steps, name, signals) if version_output is not None else _DOES_NOT_RUN
        redacted = problem and _without_paths(problem, machine, user_setup.home)
        done.append(StepResult(name, "failed" if problem else "ok", _seconds_since(step_began), redacted))
    version = _parse_version(version_output or "")
    return AgentReport(agent.name, version, agent.tested_version, settings, done, _seconds_since(began))


def _run_step(steps: Steps, name: str, signals: _SignalHandler) -> str | None:
    """Run one step, and return what went wrong, or None if it passed."""
    try:
        with signals.step():
            getattr(steps, name)()
    except StepFailed as failure:
        return str(failure)
    except RoostError as error:
        return f"{error.message}. {error.hint}" if error.code == "no_key" else error.message
    except _StepTimeout:
        timed_out = f"it waited {STEP_TIMEOUT} s for {steps.waiting_for}"
        with contextlib.suppress(RoostError, _StepTimeout), signals.step():
            return f"{timed_out}: {steps.describe_state()}"
        return timed_out
    return None


def _without_paths(text: str, machine: ScratchMachine, home: str) -> str:
    """Remove private paths from a message: the scratch home becomes ~, and other paths keep only their last part."""
    text = text.replace(str(machine.home), "~")
    text = re.sub(rf"{re.escape(home.rstrip('/'))}(?![\w.-])", "/home", text) if home.strip("/") else text
    return " ".join(_FOLDERS.sub("…/", text).split())


def _parse_version(version_output: str) -> str | None:
    return found[0] if (found := _VERSION.search(version_output)) else None


def _seconds_since(moment: float) -> float:
    return round(time.monotonic() - moment, 1)

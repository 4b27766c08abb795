"""Chooses the demo's agent: the real CLI if it runs on the scratch machine, and otherwise its stand-in."""

import importlib
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, cast

from roost import agents
from roost.core.signals import Json
from roost.home import absolute
from roost.rehearsal.scratch_machine import ScratchMachine

VERSION_TIMEOUT = 8


class DemoAgent(Protocol):
    """What the demo needs to know about an agent CLI. The `demo` module in the agent's folder implements it."""

    TITLE: str
    STAND_IN: Sequence[str]  # the command that runs the stand-in
    ASKING: Sequence[str]  # arguments with which it asks before it runs a command
    UNASKING: Sequence[str]  # arguments with which it runs commands without asking
    PERMISSION_PROMPT: str  # text that is on its screen while it asks for permission
    APPROVE_KEY: str  # as tmux names it
    OUTAGE: Json  # a step that soon fails the turn with a server error

    def shell(self, command: str, *, background: bool = False) -> Json: ...

    def question(self, text: str, options: dict[str, str]) -> Json: ...


@dataclass(frozen=True)
class AgentChoice:
    agent: DemoAgent
    is_stand_in: bool
    notice: str  # tells the user which was chosen, and why


def choose(machine: ScratchMachine, stand_in: bool) -> AgentChoice:
    """Install the real agent or its stand-in on the scratch machine."""
    agent = cast(DemoAgent, importlib.import_module(f"{agents.__name__}.{agents.DEFAULT}.demo"))
    command, why = agents.AGENTS[agents.DEFAULT].command[0], "as asked"
    if not stand_in:
        program = shutil.which(command)
        if program and machine.install(command, absolute(program), VERSION_TIMEOUT) is not None:
            return AgentChoice(agent, False, f"The agents are the real {agent.TITLE}.")
        why = f"since {program} does not run in a scratch home" if program else "which is not on PATH"
    machine.script(command, f'exec {shlex.join(agent.STAND_IN)} "$@"')
    return AgentChoice(agent, True, f"The agents are a stand-in for {agent.TITLE}, {why}.")

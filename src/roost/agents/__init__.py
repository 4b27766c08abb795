"""One folder for each agent CLI. Nothing outside this package knows one agent from another."""

from roost.agents.base import Agent
from roost.agents.claude import Claude
from roost.errors import RoostError

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (Claude(),)}
DEFAULT = Claude.name


def named(name: str) -> Agent:
    if agent := AGENTS.get(name.lower()):
        return agent
    raise RoostError("unknown_agent", f"roost knows no agent called {name!r}", f"It knows: {', '.join(AGENTS)}.")

"""Measures the time that roost adds to a tool call of the real Claude Code."""

import itertools
import statistics

from roost.agents.claude.demo import UNASKING
from support import programs
from support.model_steps import bash, call, say
from support.world import World, until

from .results import Figure, Heading, milliseconds

ROUNDS, CALLS = 10, 20


def overhead():
    """Alternate between a bare agent and a supervised one, so that a slow spell of the machine affects both."""
    yield Heading("A tool call")
    with World(programs.installed()) as world:
        supervised = world.claude(allow="Bash")
        bare = world.run_in_terminal(["claude", *UNASKING], world.folder("work/bare"))
        bare.sees("❯")
        rounds = [
            (_calls(world, bare, f"bare-{n}"), _calls(world, supervised, f"roost-{n}")) for n in range(ROUNDS + 1)
        ]
    del rounds[0]  # a warm-up round
    yield Figure("the bare agent", "ms", [each for alone, _ in rounds for each in alone])
    yield Figure("under roost", "ms", [each for _, under in rounds for each in under])
    ratios = [statistics.mean(under) / statistics.mean(alone) for alone, under in rounds]
    yield Figure("one over the other, by round", "x", ratios, median_at_most=1.05)


def _calls(world, pane, name):
    """Run a turn of shell commands, and return the time between each request to the model and the next."""
    pane.type(world.play(name, *(call(bash(f"true {n}")) for n in range(CALLS)), say(f"{name} is done")))
    until(lambda: f"{name} is done" in pane.screen(), pane.screen, every=0.5)
    times = [request["at"] for request in world.requests() if request["play"] == name]
    assert len(times) == CALLS + 1
    return list(itertools.starmap(milliseconds, itertools.pairwise(times)))

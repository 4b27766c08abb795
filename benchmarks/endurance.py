"""Measures whether the daemon's memory grows while sessions work, start and end."""

import itertools
import os
import statistics
import time

from support.model_steps import bash, call, say
from support.world import ignoring

from . import cost, fleet
from .results import Figure, Heading

MINUTES = float(os.environ.get("MINUTES", "30"))
STAND_INS, PARTS = 20, 6
ROUND = 1.0
MAX_GROWTH = 2  # MiB from the second period to the last. In the first, SQLite's and Python's caches are still filling.


def endurance():
    yield Heading(f"{MINUTES:g} minutes of work by {STAND_INS} stand-ins and a real agent")
    with fleet.launched(stand_ins=STAND_INS) as agents:
        rounds, parts, files = itertools.count(), [], []
        for _ in range(PARTS):
            end, sizes = time.monotonic() + MINUTES * 60 / PARTS, []
            while time.monotonic() < end:
                _work(agents, next(rounds))
                time.sleep(-time.monotonic() % ROUND)
                sizes.append(cost.mebibytes(agents.daemon))
            parts.append(sizes)
            files.append(agents.daemon.num_fds())
    for number, sizes in enumerate(parts):
        yield Figure(f"daemon memory, to minute {(number + 1) * MINUTES / PARTS:g}", "MiB", sizes)
    growth = statistics.median(parts[-1]) - statistics.median(parts[1])
    yield Figure(f"growth over {next(rounds):,} rounds", "MiB", [growth], median_at_most=MAX_GROWTH)
    yield Figure("open files", "", files)


def _work(agents, number):
    """Run one round: a turn with a permission, a listing and a wait that times out. Sometimes replace a session."""
    client, place = agents.client, number % STAND_INS
    agent = agents.subject if number % 25 == 0 else agents.others[place]
    message = agent.send(agents.play("errand", call(bash(f"touch made-{number}")), say(f"Answer {number}. " * 100)))
    client.wait(agent.name, until=["needs_input"], timeout=60)
    client.answer(agent.ask()["id"], "allow")
    client.wait(agent.name, until=["idle"], timeout=60)
    assert client.wait_message(message["id"], timeout=60)["outcome"] == "finished"
    client.ls()
    with ignoring("timeout"):
        client.wait(agent.name, until=["failed"], timeout=0)
    if number % 11 == 0:
        client.rm(agents.others[place].name, force=True)
        agents.others[place] = agents.add_agent(f"later-{number}", "stand-in")

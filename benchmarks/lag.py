"""How far roost's word trails the agent's, over turns that each ask for one permission."""

import functools
import time

from support import programs
from support.plays import bash, call, say
from support.world import World

from .figure import Figure, milliseconds
from .witnesses import AgentWitness, ClientWitness

TURNS = 50
# A prompt ignores keys just after it is drawn.
READING_TIME = 0.6


def states():
    lags = _lags()
    yield Figure("working, after the first signal", "ms", lags["working"], p95_at_most=100)
    yield Figure("needs_input, after the first signal", "ms", lags["needs_input"], p95_at_most=100)
    yield Figure("idle, after the first signal", "ms", lags["idle"], p95_at_most=350)


def asks():
    lags = _lags()
    yield Figure("ask shown, after the prompt", "ms", lags["shown"], p95_at_most=100)
    yield Figure("ask retired, after the keypress", "ms", lags["retired"], p95_at_most=150)


@functools.cache
def _lags():
    with World(programs.installed()) as world:
        signals = AgentWitness(world)
        agent = world.claude(settings=signals.settings)
        client = ClientWitness(world.client)
        # The command outlasts the target, so that an ask cannot be retired in time by its tool's end.
        prompt = world.play("asking", call(bash("touch made; sleep 0.3"), wait=0.2), say("done"))
        try:
            with signals.watching():
                turns = [_turn(agent, prompt, signals, client) for _ in range(TURNS)]
        finally:
            world.client.rm(agent.name, force=True)
    return {name: [turn[name] for turn in turns] for name in turns[0]}


def _turn(agent, prompt, signals, client):
    sent = time.time()
    agent.send(prompt)
    client.heard("state", "needs_input", sent)
    agent.sees("Do you want to proceed?")
    time.sleep(READING_TIME)
    pressed = time.time()
    agent.keys("Enter")
    idle = client.heard("state", "idle", pressed)
    asked = signals.first_sign_of("waiting", sent)
    return {
        "working": milliseconds(signals.first_sign_of("busy", sent), client.heard("state", "working", sent)),
        "needs_input": milliseconds(asked, client.heard("state", "needs_input", sent)),
        "idle": milliseconds(signals.first_sign_of("idle", pressed), idle),
        "shown": milliseconds(asked, client.heard("ask", "open", sent)),
        "retired": milliseconds(pressed, client.heard("ask", "terminal", pressed)),
    }

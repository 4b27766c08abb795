"""Measures how long after the agent roost reports each state, over turns that each ask for one permission."""

import time

from support.model_steps import bash, call, say

from .results import Figure, Tally, milliseconds

TURNS = 40
# A prompt ignores keys just after it is drawn.
READING_TIME = 0.6
STATES = ["working", "needs_input", "working", "idle"]


def lag(fleet):
    # The command runs for longer than the target, so roost cannot meet the target just by seeing the tool end.
    prompt = fleet.play("asking", call(bash("touch made; sleep 0.2"), wait=0.1), say("done"))
    with fleet.signals.watching(fleet.subject["pid"]):
        turns = [_turn(fleet.subject, prompt, fleet.signals, fleet.events) for _ in range(TURNS)]
    lags = {name: [turn[name] for turn in turns] for name in turns[0]}
    yield Figure("lag to working", "ms", lags["working"], p95_at_most=100)
    yield Figure("lag to needs_input", "ms", lags["needs_input"], p95_at_most=100)
    yield Figure("lag to idle", "ms", lags["idle"], p95_at_most=350)
    yield Tally("turns with a false state, idle or other", sum(states != STATES for states in lags["states"]), TURNS, 0)
    yield Figure("ask shown, after the prompt", "ms", lags["shown"], p95_at_most=100)
    yield Figure("ask retired, after the keypress", "ms", lags["retired"], p95_at_most=150)


def _turn(agent, prompt, signals, client):
    sent = time.time()
    agent.send(prompt)
    client.arrival_time("state", "needs_input", sent)
    agent.sees("Do you want to proceed?")
    time.sleep(READING_TIME)
    pressed = time.time()
    agent.keys("Enter")
    idle = client.arrival_time("state", "idle", pressed)
    asked = signals.first_reported("waiting", sent)
    return {
        "working": milliseconds(signals.first_reported("busy", sent), client.arrival_time("state", "working", sent)),
        "needs_input": milliseconds(asked, client.arrival_time("state", "needs_input", sent)),
        "idle": milliseconds(signals.first_reported("idle", pressed), idle),
        "shown": milliseconds(asked, client.arrival_time("ask", "open", sent)),
        "retired": milliseconds(pressed, client.arrival_time("ask", "terminal", pressed)),
        "states": client.states(sent),
    }

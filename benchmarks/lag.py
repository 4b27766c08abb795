"""Measures how long after the agent roost reports each state, and each tool call as the session's activity."""

import time

from support.model_steps import bash, call, say
from support.world import PATIENCE

from .results import Figure, Tally, milliseconds

TURNS = CALLS = 40
# For a second after a turn begins, roost reads the transcript more often than it usually does.
SETTLING_TIME = 1.5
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
    yield Figure("lag to activity", "ms", activity_lags(fleet), p95_at_most=300)


def activity_lags(fleet):
    """Return the time from each reply of the model's until a waiting client has the call that it makes."""
    agent, client = fleet.subject, fleet.client
    # The pauses differ, so that the calls do not keep time with any polling.
    pauses = {f"sleep 0.6{n:02}": SETTLING_TIME if n == 0 else n * 0.007 for n in range(CALLS)}
    version, seen = agent["log_version"], {}
    agent.send(
        fleet.play("calling", *(call(bash(command), wait=wait) for command, wait in pauses.items()), say("done"))
    )
    while len(seen) < CALLS:
        page = client.step_changes(agent.name, version, wait=True, timeout=PATIENCE)
        arrived, version = time.time(), page["log_version"]
        seen = {step["summary"]: arrived for step in page["steps"] if step["summary"] in pauses} | seen
        # A step and the activity change in the same commit. Asking for the second would add the time of a whole `ls`.
        assert not any(step["running"] for step in page["steps"]) or agent["activity"] or agent["log_version"] > version
    agent.becomes("idle")
    requests = [request["at"] for request in fleet.requests() if request["play"] == "calling"][-CALLS - 1 : -1]
    return [
        milliseconds(at + wait, seen[command]) for at, (command, wait) in zip(requests, pauses.items(), strict=True)
    ]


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

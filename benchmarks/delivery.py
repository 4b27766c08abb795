"""Measures how quickly a prompt reaches the model, and whether every prompt does under load."""

import time

from support import programs
from support.model_steps import say
from support.soak import Soak
from support.soak_audit import audit
from support.world import World

from .results import Figure, Tally, milliseconds

SENDS = 30
SOAK_PROMPTS, SOAK_SEED, SOAK_LIMIT = 500, 1, 900


def send(fleet):
    sent_at = {}
    for number in range(SENDS):
        prompt = fleet.play(f"send-{number}", say("done"))
        sent_at[f"send-{number}"] = time.time()
        fleet.subject.answer_to(prompt)
    heard_at = {request["play"]: request["at"] for request in reversed(fleet.requests())}
    delays = [milliseconds(at, heard_at[play]) for play, at in sent_at.items()]
    yield Figure("send, until the model has it", "ms", delays, median_at_most=100)


def soak():
    world, has_failures = World(programs.installed()), False
    try:
        run = Soak(world, SOAK_PROMPTS, SOAK_SEED)
        failures, asks = audit(run.run(SOAK_LIMIT)), run.asks()
        has_failures = any(failures.values())
    finally:
        world.close(keep_files=has_failures)
    for failure, numbers in failures.items():
        yield Tally(f"soak: {failure}", len(numbers), SOAK_PROMPTS, target=0, culprits=numbers)
    for asker, count in asks.items():
        planned = sum(errand.asker == asker for errand in run.errands)
        yield Tally(f"soak: permissions asked by {asker}s", count, SOAK_PROMPTS, target=planned)
    if has_failures:
        print(f"The model's log and roost's records are kept in {world.root}")

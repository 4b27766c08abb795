"""Delivery under load, and that the audit which vouches for it can fail."""

from dataclasses import replace

import pytest

from support.soak import Soak
from support.soak_audit import Prompt, Record, audit


def harms(record):
    return {harm: numbers for harm, numbers in audit(record).items() if numbers}


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize(
    ("count", "seed", "loads_cpu"), [(10, 7, False), pytest.param(30, 1, True, marks=pytest.mark.long)]
)
def test_concurrent_senders_lose_nothing_and_approve_nothing(world, count, seed, loads_cpu):
    soak = Soak(world, count, seed)
    record = soak.run(limit=120, loads_cpu=loads_cpu)
    assert harms(record) == {}
    assert soak.asks() == {"agent": count // 5, "subagent": count // 5}
    assert record.ran == record.allowed != set()


PROMPTS = [Prompt(0, "a", "yes"), Prompt(1, "a", "one\ntwo"), Prompt(2, "b", "y")]
FIRST, SECOND, OTHER = (prompt.text for prompt in PROMPTS)
ANSWERS = {prompt.number: prompt.answer for prompt in PROMPTS}


def log(*conversations):
    return [{"user": said} for said in conversations]


CLEAN = Record(PROMPTS, log([FIRST], [OTHER], [FIRST], [FIRST, SECOND]), ANSWERS, allowed={0}, ran={0})


@pytest.mark.parametrize(
    ("doctoring", "found"),
    [
        ({}, {}),
        ({"requests": log([FIRST], [OTHER])}, {"lost": [1]}),
        ({"requests": log([FIRST], [OTHER], [FIRST, SECOND.removesuffix("\ntwo")])}, {"altered": [1]}),
        ({"requests": [*CLEAN.requests, *log([FIRST, SECOND, SECOND])]}, {"doubled": [1]}),
        ({"requests": log([FIRST + SECOND], [OTHER])}, {"merged": [0, 1]}),
        ({"requests": log([FIRST, SECOND], [OTHER])}, {"merged": [0, 1]}),
        ({"requests": log([FIRST], [OTHER], [OTHER, SECOND])}, {"misdirected": [1]}),
        ({"answers": ANSWERS | {1: ANSWERS[0]}}, {"wrong answers": [1]}),
        ({"answers": {0: ANSWERS[0], 1: ANSWERS[1]}}, {"wrong answers": [2]}),
        ({"ran": {0, 2}}, {"approved by a send": [2]}),
    ],
)
def test_the_audit_finds_each_harm_in_a_doctored_record(doctoring, found):
    assert harms(replace(CLEAN, **doctoring)) == found

"""Judging chaos by the agents' own transcripts and by what ran. roost's word only excuses what it calls uncertain."""

import json
import re
from collections import Counter
from dataclasses import dataclass

_MARKS = (
    (r"(?s)Continuation (\d+) of.*?play:(goal-\d+)", r"\2/\1"),
    (r"play:(goal-\d+)\s+\[roost\] This is your goal", r"\1"),
    (r"play:((?:prompt|job)-\d+)", r"\1"),
    (r"reported on task (\w+)", r"report-\1"),
)


@dataclass(frozen=True)
class Record:
    """Every prompt goes by a mark that is in no other."""

    prompts: dict[str, str | None]  # the accepted ones, with the delivery that roost gives, if it knows of them
    heard: Counter  # how often each is in a transcript
    answers: dict[str, str | None]  # what roost gives for those that it calls finished
    asked: set[str]
    allowed: set[str]  # commands that the person allowed before they ran
    confirmed: set[str]  # those of which roost said that the agent took the answer
    ran: Counter
    wrong_states: list[str]
    stuck: list[str]  # work that never came to an end


def marks(text):
    return [found.expand(mark) for pattern, mark in _MARKS for found in re.finditer(pattern, text)]


def heard_in(transcripts):
    heard = Counter()
    for path in transcripts:
        for entry in map(json.loads, path.read_text().splitlines()):
            attachment = entry.get("attachment") or {}
            said = attachment.get("prompt") if attachment.get("type") == "queued_command" else None
            said = entry["message"]["content"] if entry.get("type") == "user" else said or ""
            heard.update(marks(said if isinstance(said, str) else "\n".join(part.get("text", "") for part in said)))
    return heard


def audit(record):
    """The prompts, commands and restarts that met each kind of harm."""
    repeated = {mark for mark, count in record.ran.items() if count > 1}
    harms = {
        "lost": [mark for mark, said in record.prompts.items() if said != "uncertain" and not record.heard[mark]],
        "doubled": [mark for mark, count in record.heard.items() if count > 1],
        "wrong answers": [mark for mark, answer in record.answers.items() if answer != f"answer to {mark}"],
        "wrong approvals": (record.ran.keys() - record.allowed) | (record.confirmed - record.ran.keys()) | repeated,
        "wrong states": record.wrong_states,
        "stuck": record.stuck,
    }
    return {harm: sorted(culprits) for harm, culprits in harms.items()}

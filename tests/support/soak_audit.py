"""Judging a soak by what the model heard and what ran, with roost's word taken only for the answers."""

import re
from collections import Counter
from dataclasses import dataclass

_MARK = re.compile(r"play:prompt-(\d+)")


@dataclass(frozen=True)
class Prompt:
    number: int
    agent: str
    words: str

    @property
    def text(self):
        return f"play:prompt-{self.number} {self.words}"

    @property
    def answer(self):
        return f"answer {self.number}"


@dataclass(frozen=True)
class Record:
    """What a soak leaves behind. Prompts and the commands that they lead to go by number."""

    prompts: list[Prompt]
    requests: list[dict]  # the model's log
    answers: dict[int, str | None]  # what each sender's wait returned
    allowed: set[int]  # commands that the person allowed before they ran
    ran: set[int]  # commands that left their file


def audit(record):
    """The numbers of the prompts that met each kind of harm."""
    prompts = {prompt.number: prompt for prompt in record.prompts}
    heard, intact, doubled, merged, misdirected = set(), set(), set(), set(), set()
    for request in record.requests:
        # A request repeats its whole conversation, so each may add one prompt to those before it.
        said = "\n".join(request["user"])
        counts = Counter(map(int, _MARK.findall(said)))
        new = counts.keys() - heard
        heard |= new
        intact |= {number for number in new if prompts[number].text in said}
        doubled |= {number for number, count in counts.items() if count > 1}
        merged |= new if len(new) > 1 else set()
        agents = [prompts[number].agent for number in counts]
        misdirected |= {number for number in counts if prompts[number].agent != agents[0]}
    harms = {
        "lost": prompts.keys() - heard,
        "altered": heard - intact,
        "doubled": doubled,
        "merged": merged,
        "misdirected": misdirected,
        "wrong answers": {number for number, prompt in prompts.items() if record.answers.get(number) != prompt.answer},
        "approved by a send": record.ran - record.allowed,
    }
    return {harm: sorted(numbers) for harm, numbers in harms.items()}

"""Generates the state diagram by feeding every possible sequence of an agent's actions through the fold.

This file lists only what an agent can do next and which signals that produces. The core decides where each arrow leads.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import get_args

from roost.core import signals as s
from roost.core.facts import Facts
from roost.core.fold import fold
from roost.core.status import RESTING, State, status

BACKGROUND_LIMIT = 2700
# Longer than any grace period of the fold, and shorter than any limit.
SETTLES_WITHIN = 5
GROUPS = {"alive": [state for state in get_args(State) if state not in ("exited", "unknown")], "resting": RESTING}
BUSY, RESTS, WAITS = s.Activity("busy"), s.Activity("resting"), s.Activity("waiting", waiting_for="dialog")
COMPOSER = s.Screen("composer")
PROMPT: list[s.Signal] = [s.Prompted(None, "go"), s.WorkListed((), scheduled=True), BUSY]
Arrows = dict[tuple[str, str], set[str]]


def _end(outcome: s.Outcome, error: str | None = None, *left: s.Work) -> list[s.Signal]:
    return [s.TurnEnded(None, outcome, error=error), s.WorkListed(left, scheduled=True), RESTS]


# For each thing that the agent can be doing: what can happen next, the signals for it, and what it does afterwards.
TRANSITIONS: dict[str, dict[str, tuple[list[s.Signal], str]]] = {
    "booting": {
        "ready": ([COMPOSER, RESTS], "resting"),
        "dialog": ([WAITS], "at a dialog"),
        "prompt": (PROMPT, "busy"),
    },
    "at a dialog": {"closed": ([COMPOSER, RESTS], "resting")},
    "resting": {
        "prompt or wake-up": (PROMPT, "busy"),
        "dialog": ([WAITS], "at a dialog"),
        "dismissed": ([s.Did("dismiss")], "resting"),
    },
    "busy": {
        "ask": ([s.Activity("waiting", waiting_for="permission")], "asking"),
        "finished": (_end("finished"), "resting"),
        "interrupted": (_end("interrupted"), "resting"),
        "work is pending": (_end("finished", None, s.Work("later", "wakeup")), "resting"),
        "API error": (_end("failed", "server"), "resting"),
    },
    "asking": {"answered": ([BUSY], "busy"), "refused": (_end("interrupted"), "resting")},
}


def arrows() -> Arrows:
    """Return each change of state that the fold makes, with its causes."""
    found: Arrows = defaultdict(set)
    seen, queue = set(), [("booting", Facts("launch", 0.0))]

    def apply(before: Facts, cause: str, *signals: s.Signal) -> Facts:
        after = _settled(before, signals)
        if (start := status(before).state) != (end := status(after).state):
            found[start, end].add(cause)
        return after

    for doing, facts in queue:
        last = facts.last_own_turn
        if (situation := (doing, status(facts), last and last.outcome, *(t.released for t in facts.tasks))) in seen:
            continue
        seen.add(situation)
        queue += [(then, apply(facts, cause, *signals)) for cause, (signals, then) in TRANSITIONS[doing].items()]
        suspended = apply(facts, "suspended", s.Suspended(True))
        apply(suspended, "continued", s.Suspended(False))
        for either in (facts, suspended):
            apply(either, "process gone", s.Exited(0))
    return dict(found)


def _settled(facts: Facts, signals: tuple[s.Signal, ...]) -> Facts:
    start, reports = facts.now + 1, []
    for signal in signals:
        source = s.Source.STATUS if isinstance(signal, s.Activity) else s.Source.HOOK
        reports.append(s.Report(start, source, signal))
    ticks = [s.Report(start + second, s.Source.ROOST, s.Tick(BACKGROUND_LIMIT)) for second in range(SETTLES_WITHIN)]
    return fold(facts, [*reports, *ticks])[0]


def _merged(found: Arrows) -> Arrows:
    """Replace an arrow that every state of a group has with one arrow at the group's border."""
    left = {(*arrow, cause) for arrow, causes in found.items() for cause in causes}
    for group, members in GROUPS.items():
        for start, end, cause in sorted(left):
            for one, each in (
                ((group, end, cause), {(member, end, cause) for member in members}),
                ((start, group, cause), {(start, member, cause) for member in members}),
            ):
                left = (left - each) | {one} if each <= left else left
    merged: Arrows = defaultdict(set)
    for start, end, cause in left:
        merged[start, end].add(cause)
    return merged


def diagram() -> Iterator[str]:
    order = [*get_args(State), *GROUPS]
    lines = ["flowchart LR", "subgraph alive", *(state for state in GROUPS["alive"] if state not in RESTING)]
    lines += ["subgraph resting", *RESTING, "end", "end"]
    for (start, end), causes in sorted(_merged(arrows()).items(), key=lambda item: [*map(order.index, item[0])]):
        lines.append(f"{start} -->|{', '.join(sorted(causes))}| {end}")
    yield "```mermaid\n" + "\n    ".join(lines) + "\n```"

"""Folds the record of a conversation that ran outside roost into finished turns, for a session that adopts it."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile

from roost.core import signals as s
from roost.core import turns
from roost.core.facts import Facts, Turn, TurnStep
from roost.core.fold import fold

MAX_TURNS = 1000
MAX_STEPS = 2000
# The other signals describe a running agent, and would be stale.
_KEPT = s.Prompted | s.Replied | s.TurnEnded | s.ProgressSignal


def facts_after(reports: Iterable[s.Report]) -> Facts:
    """Return facts like those of an exited launch that had the latest of these turns.

    `recent` and `steps` hold them all, so that they are stored with the session. The next fold forgets the old ones.
    """
    facts, last_at = Facts("", 0.0), 0.0
    ended = deque[Turn](maxlen=MAX_TURNS)
    steps: dict[tuple[int, str], TurnStep] = {}
    # A record that was read from the middle begins with the rest of a turn, which is left out.
    for report in dropwhile(lambda report: not isinstance(report.signal, s.Prompted), reports):
        if isinstance(signal := report.signal, s.Prompted | s.Replied | s.TurnEnded) and _is_next_turn(
            facts, signal.key
        ):
            ended += _close(facts, last_at)
        if isinstance(signal, _KEPT):
            facts, last_at = fold(facts, [report])[0], report.at
            steps |= {(step.turn, step.id): step for step in facts.steps}
    ended += _close(facts, last_at)
    numbers = {turn.number for turn in ended}
    latest = [replace(step, is_running=False) for step in list(steps.values())[-MAX_STEPS:] if step.turn in numbers]
    return replace(facts, recent=tuple(ended), steps=tuple(latest), unseen=False)


def _is_next_turn(facts: Facts, key: str | None) -> bool:
    return facts.turn is not None and key not in (None, facts.turn.key, *facts.spent_keys)


def _close(facts: Facts, at: float) -> list[Turn]:
    """End the open turn at its last record. The fold would end it only at the next prompt, perhaps days later."""
    if facts.turn is None:
        return []
    number = facts.turn.number
    turns.close(facts, at, otherwise="finished" if facts.turn.answer else "interrupted")
    return [turn for turn in facts.recent if turn.number == number]

"""Folds the record of a conversation that ran outside roost into finished turns, for a session that adopts it."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile

from roost.core import signals as s
from roost.core import turns
from roost.core.facts import Facts, Turn
from roost.core.fold import fold

MAX_TURNS = 1000
# The other signals describe a running agent, and would be stale.
_KEPT = s.Prompted | s.Replied | s.TurnEnded


def facts_after(reports: Iterable[s.Report]) -> Facts:
    """Return facts like those of an exited launch that had the latest of these turns, numbered from 1.

    `recent` holds all of them, so they are stored with the session. The next fold forgets the old ones as usual.
    """
    facts, last_at = Facts("", 0.0), 0.0
    ended = deque[Turn](maxlen=MAX_TURNS)
    # A record that was read from the middle begins with the rest of a turn, which is left out.
    for report in dropwhile(lambda report: not isinstance(report.signal, s.Prompted), reports):
        if isinstance(signal := report.signal, s.Prompted | s.Replied | s.TurnEnded) and _is_next_turn(
            facts, signal.key
        ):
            ended += _close(facts, last_at)
        if isinstance(signal, _KEPT):
            facts, last_at = fold(facts, [report])[0], report.at
    ended += _close(facts, last_at)
    recent = tuple(replace(turn, number=number) for number, turn in enumerate(ended, 1))
    return Facts("", 0.0, recent=recent, spent_keys=facts.spent_keys)


def _is_next_turn(facts: Facts, key: str | None) -> bool:
    return facts.turn is not None and key not in (None, facts.turn.key, *facts.spent_keys)


def _close(facts: Facts, at: float) -> list[Turn]:
    """End the open turn at its last record. The fold would end it only at the next prompt, perhaps days later."""
    if facts.turn is None:
        return []
    number = facts.turn.number
    turns.close(facts, at, otherwise="finished" if facts.turn.answer else "interrupted")
    return [turn for turn in facts.recent if turn.number == number]

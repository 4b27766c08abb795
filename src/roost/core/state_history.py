"""When a session's state changed, by the evidence's own times.

A step can take in a backlog, as after a restart of the daemon. The fold then gives only the facts at its end, so the
changes on the way are worked out from the turns and asks that it left.
"""

import math
from collections.abc import Iterator
from itertools import zip_longest

from roost.core.facts import Facts
from roost.core.status import RESTING, State, Status, status

StateChange = tuple[float, Status]
_WORKING = Status("working", None, "a turn is open")


def changes(before: Facts, since: float, after: Facts, now: float) -> list[StateChange]:
    """Return the changes of state between two versions of the facts, oldest first.

    `since` is when the state in `before` began.
    """
    was, present = status(before), status(after)
    found: list[StateChange] = []
    on_the_way = [] if before.outdated or after.suspended else [*_of_turns(before, after), *_of_asks(before, after)]
    for at, passed in sorted(on_the_way, key=lambda change: change[0]):
        if passed.state != (found[-1][1] if found else was).state:
            found.append((at, passed))
    if found and found[-1][1].state == present.state:
        found[-1] = found[-1][0], present
    elif found or was.state != present.state:
        found.append((_began_at(before, after, present) or now, present))
    elif was.reason != present.reason:
        return [(now, present)]
    ordered: list[StateChange] = []
    for at, each in found:
        ordered.append((min(max(at, ordered[-1][0] if ordered else since), now), each))
    return ordered


def _of_turns(before: Facts, after: Facts) -> Iterator[StateChange]:
    """Yield a change for the start of each new turn, and for the rest that followed it."""
    turns = [turn for turn in after.turns if turn.number > before.turns_ended]
    if turns and before.turn is None:
        yield turns[0].started_at, _WORKING
    for turn, following in zip_longest(turns, turns[1:]):
        next_change = following.started_at if following else after.exit.at if after.exit else None
        if turn.over_at is not None and next_change is not None and turn.over_at < next_change:
            state: State = "failed" if turn.outcome == "failed" else "idle"
            yield turn.over_at, Status(state, turn.error or turn.outcome, "the turn was over")
        if following:
            yield following.started_at, _WORKING


def _of_asks(before: Facts, after: Facts) -> Iterator[StateChange]:
    """Yield changes for asks that opened and ended within a turn, and for work that followed a terminal answer."""
    known = {ask.id for ask in before.asks}
    for ask in after.asks:
        is_new, gone_at = ask.id not in known, ask.gone_at
        turn = next((turn for turn in reversed(after.turns) if turn.started_at <= ask.raised_at), None)
        if gone_at is None or turn is None or turn.number <= before.turns_ended or (is_new and ask.subagent):
            continue
        if is_new and ask.raised_at < min(gone_at, turn.reported_at or math.inf):
            yield ask.raised_at, Status("needs_input", ask.request.kind, "an ask was open")
        went_on = ask.ending == "terminal" and gone_at < (turn.reported_at or (math.inf if is_new else 0.0))
        if went_on and not any(other.raised_at <= gone_at < (other.gone_at or math.inf) for other in after.asks):
            yield gone_at, _WORKING


def _began_at(before: Facts, after: Facts, present: Status) -> float | None:
    if after.exit:
        return after.exit.at
    if present.state == "needs_input" and after.open_asks:
        return min(ask.raised_at for ask in after.open_asks)
    if present.state in RESTING and after.last_turn and after.turns_ended > before.turns_ended:
        return after.last_turn.over_at
    has_moved = after.activity_since > before.activity_since and present.state != "unknown"
    return after.activity_since if has_moved else None

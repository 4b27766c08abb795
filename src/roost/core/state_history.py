"""When a session's state changed, by the evidence's own times.

A step can take in a backlog, as after a restart of the daemon. The fold then gives only the facts at its end, so the
changes on the way are worked out from the turns and asks that it left.
"""

from collections.abc import Iterator
from itertools import zip_longest

from roost.core.facts import Facts
from roost.core.status import RESTING, State, Status, status

Change = tuple[float, Status]
_WORKING = Status("working", None, "a turn is open")


def changes(before: Facts, since: float, after: Facts, now: float) -> list[Change]:
    """Oldest first, ending in the present status if that is news. `since` is when the state before began."""
    was, present = status(before), status(after)
    found: list[Change] = []
    for at, passed in _on_the_way(before, after):
        if passed.state != (found[-1][1] if found else was).state:
            found.append((at, passed))
    if found and found[-1][1].state == present.state:
        found[-1] = found[-1][0], present
    elif found or was.state != present.state:
        found.append((_began_at(before, after, present) or now, present))
    elif was.reason != present.reason:
        return [(now, present)]
    ordered: list[Change] = []
    for at, each in found:
        ordered.append((min(max(at, ordered[-1][0] if ordered else since), now), each))
    return ordered


def _on_the_way(before: Facts, after: Facts) -> Iterator[Change]:
    """The turns that began, and the rests after them."""
    if before.outdated or after.suspended:
        return
    asked = {ask.id for ask in before.open_asks}
    answered = [ask.gone_at for ask in after.asks if ask.id in asked and ask.ending == "terminal" and ask.gone_at]
    turns = [turn for turn in after.turns if turn.number > before.turns_ended]
    if answered and len(answered) == len(asked) and turns and max(answered) < (turns[0].reported_at or 0.0):
        yield max(answered), _WORKING
    if turns and before.turn is None:
        yield turns[0].started_at, _WORKING
    for turn, following in zip_longest(turns, turns[1:]):
        next_change = following.started_at if following else after.exit.at if after.exit else None
        if turn.over_at is not None and next_change is not None and turn.over_at < next_change:
            state: State = "failed" if turn.outcome == "failed" else "idle"
            yield turn.over_at, Status(state, turn.error or turn.outcome, "the turn was over")
        if following:
            yield following.started_at, _WORKING


def _began_at(before: Facts, after: Facts, present: Status) -> float | None:
    if after.exit:
        return after.exit.at
    if present.state == "needs_input" and after.open_asks:
        return min(ask.raised_at for ask in after.open_asks)
    if present.state in RESTING and after.last_turn and after.turns_ended > before.turns_ended:
        return after.last_turn.over_at
    has_moved = after.activity_since > before.activity_since and present.state != "unknown"
    return after.activity_since if has_moved else None

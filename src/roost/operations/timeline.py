"""Builds the web board's timeline: when each agent worked, and how long it waited for the user."""

import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from roost.core import authority
from roost.core.events import Event
from roost.core.status import status
from roost.operations import hosts, input_limits
from roost.operations.context import Context

# Reading this many events blocks the daemon for some tens of milliseconds.
MAX_EVENTS = 10_000
MIN_SECONDS = 240.0
Hours = Annotated[float, Field(gt=0, le=24)]
Activity = Literal["working", "background", "waiting"]
_ACTIVITY_OF_STATE: dict[str | None, Activity] = {
    "working": "working",
    "background": "background",
    "needs_input": "waiting",
    "failed": "waiting",
}


class Span(TypedDict):
    doing: Activity
    start: float
    end: float


class Lane(TypedDict):
    name: str
    spans: list[Span]
    worked: float
    waited: float


class Timeline(TypedDict):
    start: float  # later than was asked for when no session is that old, or there were too many events
    end: float
    lanes: list[Lane]


@input_limits.enforced
def recent(ctx: Context, hours: Hours) -> Timeline:
    authority.require(ctx.caller, "observe")
    journal, end, kinds = ctx.ledger.journal, time.time(), ["state"]
    own = [(s.spec.name, s.spec.created_at, status(s.facts).state) for s in ctx.ledger.listed.values()]
    sessions = [*own, *((view["name"], view["created_at"], view["state"]) for view in hosts.sessions(ctx))]
    start = max(end - hours * 3600, min([end - MIN_SECONDS, *(created_at for _, created_at, _ in sessions)]))
    oldest = journal.id_before_last(MAX_EVENTS, kinds)
    if oldest:  # there may be too many to reach back to the start
        start = max(start, journal.events(oldest, kinds, 1)[0][2].at)
    changes = defaultdict(list)
    for name, event in journal.states_since(start, oldest):
        changes[name].append(event)
    lanes = [_lane(*session, changes[session[0]], start, end) for session in sessions]
    return {"start": start, "end": end, "lanes": sorted(lanes, key=lambda lane: (not lane["spans"], lane["name"]))}


def _lane(name: str, created_at: float, current_state: str, events: Sequence[Event], start: float, end: float) -> Lane:
    own = [event for event in events if event.at >= created_at]  # a name can be used again
    states = [own[0].previous if own else current_state, *(event.state for event in own)]
    # If the wall clock was set back, what came before that is moved back too, so that no span runs backwards.
    latest_first = accumulate([end, *(event.at for event in reversed(own))], min)
    times = [start, *reversed(list(latest_first))]
    spans: list[Span] = []
    for state, since, until in zip(states, times, times[1:], strict=False):
        if (doing := _ACTIVITY_OF_STATE.get(state)) is None:
            continue
        if spans and (spans[-1]["doing"], spans[-1]["end"]) == (doing, since):
            spans[-1]["end"] = until
        else:
            spans.append({"doing": doing, "start": since, "end": until})

    def total(doing: Activity) -> float:
        return sum(span["end"] - span["start"] for span in spans if span["doing"] == doing)

    return {"name": name, "spans": spans, "worked": total("working"), "waited": total("waiting")}

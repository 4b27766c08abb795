"""Scores one observer's claims against the truth. A claim is a time and a state, and holds until the next claim."""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise

GRACE = 2.0


@dataclass(frozen=True)
class Fault:
    true: str
    shown: str


@dataclass(frozen=True)
class Score:
    seconds: float
    wrong: float  # seconds of a false claim, lag included
    unknown: float  # seconds of no claim
    false_idles: int
    lags: tuple[float, ...]
    faults: tuple[Fault, ...]

    @property
    def is_held(self):
        return not self.faults

    @property
    def misled(self):
        return any(fault.shown != "unknown" for fault in self.faults)


@dataclass(frozen=True)
class _Interval:
    state: str
    start: float
    end: float


def score(truth, claims):
    intervals = _intervals(claims)
    errors = [(interval.state, _untrue_seconds(truth, interval)) for interval in intervals]
    lags = (_lag(phase, latest, intervals) for phase, _, latest in truth.spans()[1:])
    faults = (_fault(phase, certain_until, intervals) for phase, certain_until, _ in truth.spans())
    return Score(
        seconds=truth.end - truth.start,
        wrong=sum(seconds for state, seconds in errors if state != "unknown"),
        unknown=sum(seconds for state, seconds in errors if state == "unknown"),
        false_idles=sum(_is_false_idle(truth, interval) for interval in intervals),
        lags=tuple(lag for lag in lags if lag is not None),
        faults=tuple(filter(None, faults)),
    )


def _intervals(claims):
    changes = [next(same) for _, same in groupby([(-math.inf, "unknown"), *claims], key=lambda claim: claim[1])]
    return [_Interval(state, start, end) for (start, state), (end, _) in pairwise([*changes, (math.inf, None)])]


def _untrue_seconds(truth, interval):
    start, end = max(interval.start, truth.start), min(interval.end, truth.end)
    edges = {start, end, *(at for phase in truth.phases for at in (phase.caused, phase.proven))}
    pieces = pairwise(sorted(at for at in edges if start <= at <= end))
    return sum(until - at for at, until in pieces if not truth.allows(interval.state, at))


def _fault(phase, certain_until, intervals):
    """Return a fault if the observer is still wrong after the grace period, or is wrong again after being right."""
    was_right = False
    for interval in intervals:
        start, end = max(interval.start, phase.proven), min(interval.end, certain_until)
        if start >= end:
            continue
        if phase.matches(interval.state):
            was_right = interval.start >= phase.caused  # an earlier claim is right by accident
        elif was_right or end > phase.proven + GRACE:
            return Fault(phase.state, interval.state)
    return None


def _lag(phase, latest, intervals):
    """Return how long the observer took to report a phase, or None if it never changed to that state."""
    starts = (interval.start for interval in intervals if phase.matches(interval.state))
    return next((start - phase.caused for start in starts if phase.caused <= start < latest), None)


def _is_false_idle(truth, interval):
    """Return whether this is a false idle.

    One that was true when reported counts only if it outlasts the grace period.
    """
    if interval.state != "idle":
        return False
    was_true = truth.allows("idle", max(interval.start, truth.start))
    return _untrue_seconds(truth, interval) > (GRACE if was_true else 0)

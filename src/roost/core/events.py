"""What clients are told has changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from roost.core.alerts import Alert
from roost.core.facts import Ask, Facts
from roost.core.goals.goal import Goal
from roost.core.outbox import Message
from roost.core.pulls import steering
from roost.core.session import Session, shown
from roost.core.state_history import Change
from roost.core.status import status
from roost.core.teams.team import Team

EventKind = Literal["state", "status", "ask", "message", "goal", "task", "team", "alert", "removed"]


@dataclass(frozen=True)
class Event:
    at: float  # the core gives the daemon's time, and the journal holds wall time
    kind: EventKind
    previous: str | None
    state: str
    reason: str | None
    cause: str
    subject: str | None = None  # an id, a team's name or a pull request's address
    status: str | None = None  # when it is not `state`


def between(before: Session, after: Session, states: Sequence[Change], now: float) -> list[Event]:
    """Each has the time at which it happened, which can be long before `now`."""
    others = (
        event for of_kind in (_ask_events, _message_events, _goal_events) for event in of_kind(before, after, now)
    )
    return [*_state_events(before, after, states, now), *others]


def of_alert(alert: Alert, at: float) -> Event:
    """So that a machine that follows this one can tell the person too."""
    return Event(at, "alert", None, alert.kind, alert.headline, alert.body, alert.ask)


def of_team(before: Team | None, after: Team, at: float) -> list[tuple[str, Event]]:
    """Each with the session that it is filed under: a task's worker, or the coordinator."""
    found = []
    if before is None or _gist_of_team(before) != _gist_of_team(after):
        cause = f"workers: {', '.join(worker.name for worker in after.workers) or 'none'}"
        event = Event(at, "team", before.state if before else None, after.state, None, cause, after.name)
        found.append((after.coordinator.name, event))
    for task in after.tasks:
        was = next((known for known in (before.tasks if before else ()) if known.id == task.id), None)
        if was != task:
            cause = f"by {task.history[-1].by}"
            event = Event(at, "task", was.state if was else None, task.state, task.reason, cause, task.id)
            found.append((task.worker_name, event))
    return found


def _gist_of_team(team: Team) -> object:
    return team.state, team.workers, team.dispatches_left, team.wakes_left, len(team.inbox)


def _goal_events(before: Session, after: Session, at: float) -> list[Event]:
    was, goal = before.goal, after.goal
    if goal is None or (was and _gist_of_goal(was) == _gist_of_goal(goal)):
        return []
    cause = f"held: {goal.hold.reason}" if goal.hold else goal.detail or f"{goal.continuations} continuations"
    return [Event(at, "goal", was.state if was and was.id == goal.id else None, goal.state, goal.reason, cause)]


def _gist_of_goal(goal: Goal) -> object:
    return goal.id, goal.state, goal.reason, goal.hold and goal.hold.reason, goal.continuations, goal.terms.max


def _state_events(before: Session, after: Session, states: Sequence[Change], at: float) -> list[Event]:
    was, now, standing = status(before.facts), status(after.facts), steering.deciding(after.facts, after.pulls)
    if states:
        *earlier, last = (
            Event(began, "state", previous.state, each.state, each.reason, each.rule)
            for (_, previous), (began, each) in pairwise([(at, was), *states])
        )
        return [*earlier, replace(last, status=standing.status if standing else None)]
    if shown(before) == shown(after):
        return []
    cause, url = (standing.why, standing.pull.url) if standing else ("no pull request decides it", None)
    return [Event(at, "status", shown(before), now.state, now.reason, cause, url, shown(after))]


def _ask_state(ask: Ask) -> str:
    return ask.ending or "open"


def _ask_time(ask: Ask) -> float | None:
    return ask.gone_at if ask.ending else ask.raised_at


def _message_time(message: Message, facts: Facts) -> float | None:
    taken = (prompt.at for turn in facts.turns for prompt in turn.prompts if prompt.message == message.id)
    return message.ended_at or next(taken, None)


def _ask_events(before: Session, after: Session, at: float) -> list[Event]:
    known = {ask.id: _ask_state(ask) for ask in before.facts.asks}
    return [
        Event(_ask_time(a) or at, "ask", known.get(a.id), _ask_state(a), a.request.kind, f"source: {a.source}", a.id)
        for a in after.facts.asks
        if known.get(a.id) != _ask_state(a)
    ]


def _message_events(before: Session, after: Session, at: float) -> list[Event]:
    known = {message.id: message.delivery for message in before.outbox.messages}
    return [
        Event(
            _message_time(m, after.facts) or at,
            "message",
            known.get(m.id),
            m.delivery,
            m.outcome,
            f"sent by {m.sender}",
            m.id,
        )
        for m in after.outbox.messages
        if known.get(m.id) != m.delivery
    ]

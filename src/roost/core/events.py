"""What clients are told has changed."""

from dataclasses import dataclass
from typing import Literal

from roost.core.alerts import Alert
from roost.core.facts import Ask
from roost.core.goals.goal import Goal
from roost.core.pulls import steering
from roost.core.session import Session, shown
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


def between(before: Session, after: Session, at: float) -> list[Event]:
    kinds = (_state_events, _ask_events, _message_events, _goal_events)
    return [event for of_kind in kinds for event in of_kind(before, after, at)]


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


def _state_events(before: Session, after: Session, at: float) -> list[Event]:
    was, now, standing = status(before.facts), status(after.facts), steering.deciding(after.facts, after.pulls)
    if (was.state, was.reason) != (now.state, now.reason):
        of_pull = standing.status if standing else None
        return [Event(at, "state", was.state, now.state, now.reason, now.rule, status=of_pull)]
    if shown(before) == shown(after):
        return []
    cause, url = (standing.why, standing.pull.url) if standing else ("no pull request decides it", None)
    return [Event(at, "status", shown(before), now.state, now.reason, cause, url, shown(after))]


def _ask_state(ask: Ask) -> str:
    return ask.ending or "open"


def _ask_events(before: Session, after: Session, at: float) -> list[Event]:
    known = {ask.id: _ask_state(ask) for ask in before.facts.asks}
    return [
        Event(at, "ask", known.get(ask.id), _ask_state(ask), ask.request.kind, f"source: {ask.source}", ask.id)
        for ask in after.facts.asks
        if known.get(ask.id) != _ask_state(ask)
    ]


def _message_events(before: Session, after: Session, at: float) -> list[Event]:
    known = {message.id: message.delivery for message in before.outbox.messages}
    return [
        Event(at, "message", known.get(m.id), m.delivery, m.outcome, f"sent by {m.sender}", m.id)
        for m in after.outbox.messages
        if known.get(m.id) != m.delivery
    ]

"""The one step that changes a session.

    reports ──fold──▶ facts ──deciders──▶ outbox, goal, team, pull requests ──▶ alerts, events, the next deadline

- It is pure. The time is an argument, so a trace replays to the same states.
- Only the fold changes facts; `fold.py` has its invariants. Deciders read them, and `status.py` derives the state.
- Deciders never call each other. They meet in the outbox, where each offers its nudges.
- Nothing is polled. Each rule that waits asks one `Timer`, and the earliest wait is the step's deadline.
- It does nothing itself. The daemon commits the result, and then does what that calls for, such as `session.chore`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from roost.core import alerts, automation, events, outbox, state_history
from roost.core.alerts import Alert, Unsent
from roost.core.events import Event
from roost.core.fold import fold
from roost.core.outbox import Outbox
from roost.core.pulls import steering, tracking
from roost.core.session import Session
from roost.core.signals import Report
from roost.core.status import note_deadlines, status
from roost.core.teams.team import Team
from roost.core.timing import Timer

TOLD_ALERTS = 64
Change = Callable[[Session], Session]  # what a caller does, or what was learnt outside the launch


@dataclass(frozen=True)
class Step:
    session: Session
    team: Team | None
    events: list[Event]
    alerts: list[Alert]  # those that have just become due
    sending: list[tuple[Alert, Unsent]]  # those that should be on their way now, for the first time or again
    deadline: float | None  # when to step again, even if nothing is heard


def of_outbox(change: Callable[[Outbox], Outbox]) -> Change:
    return lambda session: replace(session, outbox=change(session.outbox))


def step(
    before: Session, reports: Sequence[Report], now: float, change: Change | None = None, team: Team | None = None
) -> Step:
    facts, deadline = fold(before.facts, reports)
    timer = Timer(now, deadline)
    note_deadlines(facts, timer)
    states = state_history.changes(before.facts, before.since, facts, now)
    is_same = len(states) <= 1 and status(before.facts).state == status(facts).state
    since = before.since if is_same else states[-1][0]
    after = replace(before, facts=facts, since=since, outbox=outbox.forget_ended(before.outbox, before.facts))
    if change:
        after = change(after)
    after, team = _decide(before, after, team, timer)
    after, due, sending = _alert(after, team, timer)
    happened = [*events.between(before, after, states, now), *(events.of_alert(alert, now) for alert in due)]
    return Step(after, team, happened, due, sending, timer.next)


def _decide(before: Session, after: Session, team: Team | None, timer: Timer) -> tuple[Session, Team | None]:
    """The outbox goes first, since the others need to know what became of their last nudges."""
    facts, spec, now = after.facts, after.spec, timer.now
    box = outbox.exited(after.outbox, now) if facts.exit and not before.facts.exit else after.outbox
    advanced = outbox.advance(box, facts, timer)
    pulls = after.pulls if after.folder == before.folder else tracking.moved(after.pulls, now)
    pulls = steering.after_turn(pulls, before.facts, facts, now)
    after, team = automation.steer(before.outbox, replace(after, outbox=advanced, pulls=pulls), team, timer)
    pulls, box = steering.tell(pulls, facts, before.outbox, after.outbox, spec.id, spec.created_at, now)
    if box is not advanced:  # a nudge came or went, so the hold may be another
        box = outbox.advance(box, facts, timer)
    return replace(after, pulls=pulls, outbox=box), team


def _alert(
    session: Session, team: Team | None, timer: Timer
) -> tuple[Session, list[Alert], list[tuple[Alert, Unsent]]]:
    """What is needless, or happens while a person is attached, counts as told, so that it does not come later."""
    facts = session.facts
    current = [
        *alerts.current(facts, session.outbox, session.since),
        *steering.alerts(facts, session.outbox, session.pulls, session.spec.created_at),
    ]
    current, needless = automation.alerts(session, team, current)
    due = [alert for alert in current if alert.key not in session.told and timer.passed(alert.due)]
    keys = [key for alert in (*needless, *due) for key in (alert.key, *alert.covers)]
    true, every = {alert.key: alert for alert in current}, tuple(dict.fromkeys([*session.told, *keys]))
    told = (*(key for key in every[:-TOLD_ALERTS] if key in true), *every[-TOLD_ALERTS:])
    if facts.watched:
        return replace(session, told=told, unsent=()), [], []
    unsent = (*(each for each in session.unsent if each.key in true), *(Unsent(alert.key, timer.now) for alert in due))
    sending = [(true[each.key], each) for each in unsent if timer.passed(each.retry_at)]
    return replace(session, told=told, unsent=unsent), due, sending

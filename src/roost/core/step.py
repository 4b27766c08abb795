"""The one step that changes a session: fold the reports, then let each decider look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from roost.core import alerts, automation, events, outbox
from roost.core.alerts import Alert
from roost.core.events import Event
from roost.core.fold import fold
from roost.core.outbox import Outbox
from roost.core.pulls import steering
from roost.core.session import Session
from roost.core.signals import Report
from roost.core.status import START_LIMIT, is_blind, status
from roost.core.teams.team import Team
from roost.core.timer import Timer

TOLD_ALERTS = 64
Change = Callable[[Session], Session]  # what a caller does, or what was learnt outside the launch


@dataclass(frozen=True)
class Step:
    session: Session
    team: Team | None
    events: list[Event]
    alerts: list[Alert]
    deadline: float | None


def of_outbox(change: Callable[[Outbox], Outbox]) -> Change:
    return lambda session: replace(session, outbox=change(session.outbox))


def step(
    before: Session, reports: Sequence[Report], now: float, change: Change | None = None, team: Team | None = None
) -> Step:
    timer, spec = Timer(now), before.spec
    facts, timer.next = fold(before.facts, reports)
    if not facts.ready and not facts.exit:
        timer.passed(facts.launched_at + START_LIMIT * facts.patience)
    is_blind(facts, timer)  # for its deadline
    since = before.since if status(before.facts).state == status(facts).state else now
    after = replace(before, facts=facts, since=since, outbox=outbox.forget_ended(before.outbox, before.facts))
    after = change(after) if change else after

    box = outbox.advance(after.outbox, facts, timer)
    pulls = steering.after_turn(after.pulls, before.facts, facts, now)
    after, team = automation.steer(before.outbox, replace(after, outbox=box, pulls=pulls), team, timer)
    pulls, nudged = steering.tell(pulls, facts, before.outbox, after.outbox, spec.id, spec.created_at, now)
    after = replace(after, pulls=pulls, outbox=box if nudged is box else outbox.advance(nudged, facts, timer))

    current = [
        *alerts.current(facts, after.outbox, since),
        *steering.alerts(facts, after.outbox, pulls, spec.created_at),
    ]
    current, needless = automation.alerts(after, team, current)
    due = [alert for alert in current if alert.key not in before.told and timer.passed(alert.due)]
    told = dict.fromkeys([*before.told, *(key for alert in (*needless, *due) for key in (alert.key, *alert.covers))])
    after = replace(after, told=tuple(told)[-TOLD_ALERTS:])
    due = [] if facts.watched else due
    happened = [*events.between(before, after, now), *(events.of_alert(alert, now) for alert in due)]
    return Step(after, team, happened, due, timer.next)

"""Collects a session's alerts from every feature, and decides which of them are due to be sent."""

from collections.abc import Iterator
from dataclasses import replace

from roost.core import background
from roost.core.events import Event
from roost.core.facts import Ask, Facts
from roost.core.feature import ALERT_BODY, Alert, Outcome, SessionFeature, SessionStep, World
from roost.core.outbox import Outbox
from roost.core.session import Session
from roost.core.signals import Source
from roost.core.status import status
from roost.core.text import one_line
from roost.features.alerts import delivery
from roost.features.alerts.delivery import AlertFeature, Alerts, Delivery

# Seconds to wait before an alert, in which a script or a user at the keyboard may make it needless.
DEBOUNCE = 0.7
# A background shell that runs this long after the turn may be a server that never ends, so the user is alerted.
SHELL_DELAY = 120.0
KEYS_KEPT = 64


class SessionAlerts(SessionFeature[Alerts], AlertFeature):
    kind, initial = "alerts", Alerts()

    def step_session(self, alerts: Alerts, step: SessionStep) -> Outcome[Alerts]:
        """Queue the due alerts. One that is muted, or comes while the user is attached, is never sent."""
        session, watchers = step.session, list(step.world.watching(step.session.spec.id))
        muted_kinds = {kind for each in watchers for kind in each.feature.muted_alerts(each.state, session)}
        found = [alert for each in watchers for alert in each.feature.alerts(each.state, session)]
        muted = [alert for alert in found if alert.kind in muted_kinds]
        true = {alert.key: alert for alert in found if alert.kind not in muted_kinds}
        due = [alert for alert in true.values() if alert.key not in alerts.raised and step.timer.passed(alert.due)]
        new_keys = (key for alert in (*muted, *due) for key in (alert.key, *alert.covers))
        keys = tuple(dict.fromkeys([*alerts.raised, *new_keys]))
        alerts = replace(alerts, raised=(*(key for key in keys[:-KEYS_KEPT] if key in true), *keys[-KEYS_KEPT:]))
        if session.facts.watched:
            alerts = delivery.with_deliveries(alerts, (replace(each, is_over=True) for each in alerts.deliveries))
        new = [] if session.facts.watched else [Delivery(session.spec.name, alert) for alert in due]
        return Outcome(delivery.update(alerts, true, new))

    def alerts(self, alerts: Alerts, session: Session) -> Iterator[Alert]:
        """Yield the alerts that the session's own asks, outbox and state give rise to."""
        outbox, hold = session.outbox, session.outbox.hold
        yield from map(_of_ask, session.facts.open_asks)
        if hold and hold.overdue:
            body = f"A message is held: {hold.reason.replace('_', ' ')}"
            yield Alert(f"held:{hold.since}", "held", "cannot take a message", body, hold.since)
        for id in outbox.uncertain[-1:]:  # one alert stands for all the messages that became uncertain together
            body = f"Message {id} is uncertain: see `roost outbox`."
            yield Alert(f"uncertain:{id}", "held", "may not have had a prompt", body)
        if alert := _of_state(session.facts, outbox, session.since):
            yield alert

    def events(self, id: str, old: Alerts | None, new: Alerts, world: World, now: float) -> Iterator[tuple[str, Event]]:
        """Emit an event for each new alert, so that a machine that follows this one can alert the user too."""
        for each in delivery.added(old, new):
            alert = each.alert
            yield each.session, Event(now, "alert", None, alert.kind, alert.headline, alert.body, alert.ask)


SESSION_ALERTS = SessionAlerts()


def _of_ask(ask: Ask) -> Alert:
    """Build an ask's alert. If roost could not parse the ask, its detail is the whole screen, which is left out."""
    detail = "" if ask.source is Source.STATUS else ask.request.detail
    body = one_line(f"{ask.request.title}: {detail}".removesuffix(": "), ALERT_BODY)
    return Alert(f"ask:{ask.id}", "needs_input", "needs input", body, ask.raised_at + DEBOUNCE, ask.id)


def _of_state(facts: Facts, outbox: Outbox, since: float) -> Alert | None:
    """Return the alert about the agent's exit or its last turn, if there is one. `since` is when the state began."""
    current, last, due = status(facts), facts.last_own_turn, since + DEBOUNCE
    if facts.exit and facts.exit.reason == "crashed" and facts.ready:
        return Alert(f"crashed:{facts.launch}", "failed", "crashed", f"Exit status {facts.exit.status}", due)
    if facts.exit and facts.exit.cut_off:
        return Alert(f"crashed:{facts.launch}", "failed", "was cut off", "It exited with work under way.", due)
    if last is None:
        return None
    answer = one_line(last.answer or "", ALERT_BODY)
    if current.state == "failed":
        return Alert(f"turn:{last.number}", "failed", "failed", answer, due)
    if outbox.coming or last.outcome != "finished":
        return None
    if current.state == "idle" and facts.unseen:
        return Alert(f"turn:{last.number}", "settled", "finished", answer, due)
    if current.state == "background" and current.reason == "shell":
        shells = background.holding(facts)
        body = one_line("Still running: " + "; ".join(task.work.description for task in shells), ALERT_BODY)
        *others, key = (f"turn:{last.number}", *(f"shell:{task.work.id}" for task in shells))
        return Alert(key, "background", "has finished its turn", body, since + SHELL_DELAY, covers=tuple(others))
    return None

"""What is worth interrupting a person for. Each real event has a key, and a key is told once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from roost.core import background
from roost.core.facts import Ask, Facts
from roost.core.outbox import Outbox
from roost.core.signals import Source
from roost.core.status import status
from roost.core.text import one_line

AlertKind = Literal[
    "needs_input", "failed", "settled", "background", "held", "ready", "stuck", "goal_done", "goal_paused", "test"
]

# Long enough for a script or a person at the keyboard to make the alert needless.
STILL_TRUE_AFTER = 0.7
# A shell that runs this long after the turn may be a server, which would never wake the agent.
SHELL_PATIENCE = 120.0
SUMMARY = 200
# Together these try an alert for about a day.
FIRST_RETRY, SLOWEST_RETRY, MOST_TRIES = 1, 120, 720


@dataclass(frozen=True)
class Alert:
    key: str
    kind: AlertKind
    headline: str
    body: str
    due: float
    ask: str | None = None
    covers: tuple[str, ...] = ()  # the keys of others that it makes needless


@dataclass(frozen=True)
class Unsent:
    """An alert that has yet to reach every target. It is tried for as long as it is true."""

    key: str
    retry_at: float
    tries: int = 0
    reached: tuple[str, ...] = ()  # the targets that have it


def after_try(unsent: Sequence[Unsent], key: str, fared: Mapping[str, bool], now: float) -> tuple[Unsent, ...]:
    """`fared` says of each target that was tried whether it is done with."""
    kept = []
    for each in unsent:
        if each.key != key:
            kept.append(each)
        elif not all(fared.values()) and each.tries + 1 < MOST_TRIES:
            reached = (*each.reached, *(target for target, is_done in fared.items() if is_done))
            kept.append(Unsent(key, now + min(FIRST_RETRY * 2**each.tries, SLOWEST_RETRY), each.tries + 1, reached))
    return tuple(kept)


def current(facts: Facts, outbox: Outbox, since: float) -> list[Alert]:
    """Every alert that is true now. `since` is when the state began."""
    alerts = [
        Alert(
            f"ask:{ask.id}",
            "needs_input",
            "needs input",
            _summary(ask),
            ask.raised_at + STILL_TRUE_AFTER,
            ask.id,
        )
        for ask in facts.open_asks
    ]
    if outbox.hold and outbox.hold.overdue:
        body = f"A message is held: {outbox.hold.reason.replace('_', ' ')}"
        alerts.append(Alert(f"held:{outbox.hold.since}", "held", "cannot take a message", body, outbox.hold.since))
    for id in outbox.uncertain[-1:]:  # one alert stands for all that became so together
        body = f"Message {id} is uncertain: see `roost outbox`."
        alerts.append(Alert(f"uncertain:{id}", "held", "may not have had a prompt", body, due=0))
    if alert := _of_state(facts, outbox, since):
        alerts.append(alert)
    return alerts


def _summary(ask: Ask) -> str:
    """An ask that roost cannot read has the whole screen for its detail, and the top of that says nothing."""
    detail = "" if ask.source is Source.STATUS else ask.request.detail
    return one_line(f"{ask.request.title}: {detail}".removesuffix(": "), SUMMARY)


def _of_state(facts: Facts, outbox: Outbox, since: float) -> Alert | None:
    now, last, due = status(facts), facts.last_own_turn, since + STILL_TRUE_AFTER
    if facts.exit and facts.exit.reason == "crashed" and facts.ready:
        return Alert(f"crashed:{facts.launch}", "failed", "crashed", f"Exit status {facts.exit.status}", due)
    if facts.exit and facts.exit.cut_off:
        return Alert(f"crashed:{facts.launch}", "failed", "was cut off", "It exited with work under way.", due)
    if last is None:
        return None
    answer = one_line(last.answer or "", SUMMARY)
    if now.state == "failed":
        return Alert(f"turn:{last.number}", "failed", "failed", answer, due)
    if outbox.coming or last.outcome != "finished":
        return None
    if now.state == "idle" and facts.unseen:
        return Alert(f"turn:{last.number}", "settled", "finished", answer, due)
    if now.state == "background" and now.reason == "shell":
        shells = background.holding(facts)
        body = one_line("Still running: " + "; ".join(task.work.description for task in shells), SUMMARY)
        *others, key = (f"turn:{last.number}", *(f"shell:{task.work.id}" for task in shells))
        return Alert(key, "background", "has finished its turn", body, since + SHELL_PATIENCE, covers=tuple(others))
    return None

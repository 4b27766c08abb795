"""What its pull requests do to a session: its status and move, its alerts, and what goes in its outbox."""

from dataclasses import replace

from roost.core import background, nudges
from roost.core.alerts import SUMMARY, Alert
from roost.core.facts import Facts
from roost.core.moves import Move
from roost.core.outbox import Outbox
from roost.core.pulls import feedback, readiness
from roost.core.pulls.readiness import NEEDS_WORK, PullStatus, Standing
from roost.core.pulls.tracking import Tracking, outdated
from roost.core.status import status
from roost.core.text import one_line

NUDGE: nudges.Key = "pull_requests"
_MOVES: dict[PullStatus, Move] = {
    "ci_pending": "ci",
    "review_pending": "reviewer",
    "merged": "nobody",
    "closed": "nobody",
}


def deciding(facts: Facts, tracking: Tracking) -> Standing | None:
    """The pull request whose status the session shows. An agent that works, asks or has failed shows that."""
    return readiness.deciding(tracking) if tracking.pulls and _is_at_rest(facts) else None


def move(standing: Standing, facts: Facts, outbox: Outbox, tracking: Tracking, since: float) -> Move:
    if standing.status not in NEEDS_WORK:
        return _MOVES.get(standing.status, "you")
    has_news = not facts.exit and any(feedback.untold(tracking, tracked, since) for tracked in tracking.open)
    return "agent" if has_news or nudges.is_on_its_way(outbox, NUDGE) else "you"


def after_turn(tracking: Tracking, before: Facts, facts: Facts, now: float) -> Tracking:
    """An agent that stops may just have pushed, or opened a pull request."""
    has_stopped = facts.turns_ended != before.turns_ended or (_is_at_rest(facts) and not _is_at_rest(before))
    return outdated(tracking, now) if has_stopped else tracking


def tell(
    tracking: Tracking, facts: Facts, before: Outbox, outbox: Outbox, session: str, since: float, now: float
) -> tuple[Tracking, Outbox]:
    """Keep the nudge true. What a person has cancelled counts as told, or it would be back at once."""
    if nudges.left(before, outbox, NUDGE):
        tracking = replace(tracking, told=feedback.heard(tracking.told))
    is_typing = any(message.is_under_way for message in outbox.messages)
    is_free = _is_at_rest(facts) and not (facts.exit or facts.stopping or is_typing)
    offer = feedback.offer(tracking, since, is_free)
    tracking = tracking if offer.told == tracking.told else replace(tracking, told=offer.told)
    return tracking, nudges.offer(outbox, session, NUDGE, offer.text, now)


def alerts(facts: Facts, outbox: Outbox, tracking: Tracking, since: float) -> list[Alert]:
    standing = deciding(facts, tracking)
    if standing is None or outbox.coming or readiness.doubt(tracking, standing.tracked):
        return []
    pull, found = standing.pull, []
    if standing.status == "ready":
        body = f"{pull.url} {one_line(pull.title, SUMMARY)}"
        found.append(Alert(f"ready:{pull.id}:{pull.head}", "ready", "has a pull request ready", body, due=0))
    for tracked in tracking.open:
        if stuck := feedback.given_up(tracking, tracked, since):
            body = f"{tracked.pull.url} after {feedback.MAX_ROUNDS} rounds: {one_line(stuck[0].about, SUMMARY)}"
            key = f"stuck:{stuck[0].topic}:{tracking.told.attempt}"
            found.append(Alert(key, "stuck", "is stuck on a pull request", body, due=0))
    return found


def _is_at_rest(facts: Facts) -> bool:
    state = status(facts).state
    if state == "background":
        return all(task.work.kind == "shell" for task in background.holding(facts))
    return state in ("idle", "exited")

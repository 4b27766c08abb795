"""A session's pull requests as a condition that a goal or a task waits for."""

from dataclasses import replace

from roost.core.feature import World
from roost.core.session import Session
from roost.core.text import quoted
from roost.features.checks.conditions import Condition, Readiness
from roost.features.pulls import feedback, readiness
from roost.features.pulls.feature import tracking_of
from roost.features.pulls.tracking import Tracking, Trouble, why_none
from roost.views.pulls import NEEDS_WORK

_LASTING = ("not_a_repository", "no_remote", "no_token", "token_refused", "no_access")


def from_now(condition: Condition, tracking: Tracking) -> Condition:
    """A pull request that is already merged or closed says nothing about new work."""
    return replace(condition, passed_over=tuple(t.pull.id for t in tracking.pulls if t.pull.state != "open"))


def lasting_trouble(tracking: Tracking) -> Trouble | None:
    """Why no pull request will be seen until a person acts."""
    trouble = tracking.first_trouble if tracking.pulls else why_none(tracking)
    return trouble if trouble and trouble.code in _LASTING else None


def readiness_of(condition: Condition, session: Session, world: World) -> Readiness:
    if not condition.until_ready:
        return Readiness("done")
    tracking = tracking_of(world, session)
    if tracking.is_outdated:
        return Readiness("github")
    if trouble := lasting_trouble(tracking):
        return Readiness("person", f"no pull request can be seen: {trouble.message}")
    if tracking.first_trouble:
        return Readiness("github")
    standing = next((s for s in readiness.standings(tracking) if s.pull.id not in condition.passed_over), None)
    if standing is None:
        return Readiness("agent", "There is no open pull request yet. Push your branch, and open one.")
    match standing.status:
        case "ready" | "merged":
            return Readiness("done")
        case "ci_pending":
            return Readiness("ci")
        case "review_pending":
            return Readiness("reviewer")
    # An agent can bring its branch up to date, and lift no other block.
    if standing.status == "closed" or (standing.status == "blocked" and standing.pull.merge_state != "behind"):
        return Readiness("person", f"{standing.pull.url} is {standing.status}: {standing.why}")
    if tracking.is_followed or standing.status not in NEEDS_WORK:  # if followed, its own nudge tells the rest
        return Readiness("agent", f"{standing.pull.url} is not ready:\n{quoted(standing.why)}")
    return Readiness("agent", feedback.failure(tracking, standing, session.spec.created_at))

"""Evaluates a session's pull requests as the condition that a goal or a task waits for."""

from dataclasses import replace

from roost.core.feature import World
from roost.core.session import Session
from roost.core.text import quoted
from roost.features.checks.conditions import Condition, PullReadiness
from roost.features.pulls import feedback, readiness
from roost.features.pulls.feature import tracking_of
from roost.features.pulls.tracking import ReadProblem, Tracking, why_unread
from roost.views.pulls import NEEDS_WORK

_LASTING = ("not_a_repository", "no_remote", "no_token", "token_refused", "no_access")


def ignoring_closed(condition: Condition, tracking: Tracking) -> Condition:
    """Make the condition ignore pull requests that are already merged or closed, since they predate the work."""
    return replace(condition, passed_over=tuple(t.pull.id for t in tracking.pulls if t.pull.state != "open"))


def lasting_problem(tracking: Tracking) -> ReadProblem | None:
    """Return the problem that will keep any pull request from being seen until the user acts, if there is one."""
    trouble = why_unread(tracking)
    return trouble if trouble and trouble.code in _LASTING else None


def readiness_of(condition: Condition, session: Session, world: World) -> PullReadiness:
    if not condition.until_ready:
        return PullReadiness("done")
    tracking = tracking_of(world, session)
    if tracking.is_outdated:
        return PullReadiness("github")
    if problem := lasting_problem(tracking):
        return PullReadiness("person", f"no pull request can be seen: {problem.message}")
    if tracking.first_problem:
        return PullReadiness("github")
    evaluation = next((s for s in readiness.evaluate_all(tracking) if s.pull.id not in condition.passed_over), None)
    if evaluation is None:
        return PullReadiness("agent", "There is no open pull request yet. Push your branch, and open one.")
    match evaluation.status:
        case "ready" | "merged":
            return PullReadiness("done")
        case "ci_pending":
            return PullReadiness("ci")
        case "review_pending":
            return PullReadiness("reviewer")
    # The only block that an agent can lift is a branch that is behind its base.
    if evaluation.status == "closed" or (evaluation.status == "blocked" and evaluation.pull.merge_state != "behind"):
        return PullReadiness("person", f"{evaluation.pull.url} is {evaluation.status}: {evaluation.why}")
    if tracking.is_followed or evaluation.status not in NEEDS_WORK:  # if followed, a nudge gives the details
        return PullReadiness("agent", f"{evaluation.pull.url} is not ready:\n{quoted(evaluation.why)}")
    return PullReadiness("agent", feedback.full_report(tracking, evaluation, session.spec.created_at))

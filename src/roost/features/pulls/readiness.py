"""Lists the obstacles to merging a pull request. Its status is that of the first obstacle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

from roost.features.pulls import queue_removals
from roost.features.pulls.pull_request import Pull, Thread
from roost.features.pulls.tracking import GRACE_POLLS, TrackedPull, Tracking
from roost.views.pulls import NEEDS_WORK, PullStatus

WORST_FIRST: tuple[PullStatus, ...] = get_args(PullStatus)
NAMES_LISTED = 5


@dataclass(frozen=True)
class Obstacle:
    status: PullStatus
    detail: str


@dataclass(frozen=True)
class PullEvaluation:
    """A pull request with its status and its obstacles."""

    tracked: TrackedPull
    status: PullStatus
    obstacles: tuple[Obstacle, ...]  # the first decides the status
    parent: Pull | None  # the open pull request that it is stacked on

    @property
    def pull(self) -> Pull:
        return self.tracked.pull

    @property
    def why(self) -> str:
        if self.pull.state != "open":
            return f"it is {self.pull.state}"
        return "; ".join(obstacle.detail for obstacle in self.obstacles) or "nothing stands in the way"

    @property
    def waits_on_parent(self) -> bool:
        return self.parent is not None and self.status not in NEEDS_WORK


def evaluate_all(tracking: Tracking) -> list[PullEvaluation]:
    """Evaluate every pull request of a session. The one that decides the session's status comes first."""
    each = [_evaluate(tracking, tracked) for tracked in tracking.pulls]
    return sorted(each, key=lambda s: (s.pull.state != "open", s.waits_on_parent, WORST_FIRST.index(s.status)))


def is_ready_to_requeue(tracking: Tracking, tracked: TrackedPull) -> bool:
    """Return whether the only obstacle is a removal from the merge queue, which a flaky check can cause."""
    unqueued = replace(tracked, pull=queue_removals.without_removal(tracked.pull))
    return tracked.pull.is_removed_from_queue and _evaluate(tracking, unqueued).status == "ready"


def deciding(tracking: Tracking) -> PullEvaluation | None:
    return next(iter(evaluate_all(tracking)), None)


def stale_reason(tracking: Tracking, tracked: TrackedPull) -> str | None:
    """Return why the facts may be about a commit that the agent has since replaced, or None if they are fresh."""
    if tracking.is_outdated:
        return "GitHub is being read again"
    return "GitHub does not show the latest push yet" if _is_behind_push(tracking, tracked) else None


def _evaluate(tracking: Tracking, tracked: TrackedPull) -> PullEvaluation:
    pull = tracked.pull
    if pull.state != "open":
        return PullEvaluation(tracked, pull.state, (), None)
    parent = next((other.pull for other in tracking.open if _is_stacked_on(pull, other.pull)), None)
    stale = [Obstacle("ci_pending", why)] if (why := stale_reason(tracking, tracked)) else []
    obstacles = (*stale, *_work_needed(pull), *_pending(tracking, tracked), *_rule_obstacles(pull, parent))
    return PullEvaluation(tracked, obstacles[0].status if obstacles else "ready", obstacles, parent)


def _is_stacked_on(child: Pull, parent: Pull) -> bool:
    return not parent.is_from_fork and (child.repository, child.base) == (parent.repository, parent.branch)


def _work_needed(pull: Pull) -> Iterator[Obstacle]:
    if pull.conflicts:
        yield Obstacle("conflict", f"it conflicts with {pull.base}")
    if failed := pull.checks_that("failed"):
        yield Obstacle("ci_failed", f"failed: {_join_names([check.title for check in failed])}")
    authors = [review.comment.author for review in pull.change_requests]
    # A bot's request counts only where the repository's rules make it count.
    if names := [a.login for a in authors if not a.is_bot or pull.review_decision == "changes_requested"]:
        yield Obstacle("changes_requested", f"changes were requested by {_join_names(names)}")
    elif pull.review_decision == "changes_requested" and not _asked_again(pull):
        yield Obstacle("changes_requested", "changes were requested")
    if paths := [thread.path for thread in pull.threads if _is_from_a_person(thread)]:
        yield Obstacle("changes_requested", f"unresolved threads on {_join_names(paths)}")
    if pull.is_draft:
        yield Obstacle("draft", "it is a draft")


def _is_from_a_person(thread: Thread) -> bool:
    """Return whether a person has taken part in a thread. The agent's own reply to a bot does not count."""
    opener, *others = (comment.author for comment in thread.comments)
    return not opener.is_bot or any(not (author.is_bot or author.is_self) for author in others)


def _pending(tracking: Tracking, tracked: TrackedPull) -> Iterator[Obstacle]:
    """Yield what GitHub has not finished. Times are those of the last poll, so only a new poll can end a wait."""
    pull, grace = tracked.pull, GRACE_POLLS * tracking.policy.poll
    if pending := pull.checks_that("pending"):
        yield Obstacle("ci_pending", f"running: {_join_names([check.title for check in pending])}")
    elif not pull.checks and tracked.observed_at < tracked.head_since + grace:
        yield Obstacle("ci_pending", "its head is new, and checks may yet start")
    elif pull.merge_state == "unstable" and not pull.checks_that("failed"):
        yield Obstacle("ci_pending", "GitHub says that a check has not passed")
    if pull.conflicts is None or pull.merge_state == "unknown":
        yield Obstacle("ci_pending", "GitHub is working out whether it can be merged")
    if pull.is_queued:
        yield Obstacle("ci_pending", "it is in the merge queue")


def _is_behind_push(tracking: Tracking, tracked: TrackedPull) -> bool:
    """Return whether GitHub still shows the head from before a push, as it does for some seconds."""
    checkout, pull = tracking.checkout, tracked.pull
    if checkout is None or tracking.pushed_at is None or pull.branch != checkout.remote_branch:
        return False
    is_recent = tracked.observed_at < tracking.pushed_at + GRACE_POLLS * tracking.policy.poll
    return is_recent and checkout.pushed not in (None, pull.head) and tracked.head_since < tracking.pushed_at


def _rule_obstacles(pull: Pull, parent: Pull | None) -> Iterator[Obstacle]:
    wants_review = pull.review_decision == "review_required" or _asked_again(pull)
    if wants_review and pull.reviewers:
        yield Obstacle("review_pending", f"a review was asked of {_join_names(list(pull.reviewers))}")
    if parent:
        yield Obstacle("blocked", f"it is stacked on {parent.label}")
    if pull.removal and pull.is_removed_from_queue:
        yield Obstacle("blocked", f"the merge queue removed it ({pull.removal.reason})")
    if pull.merge_state == "behind":
        yield Obstacle("blocked", f"it must be brought up to date with {pull.base}")
    is_explained = wants_review or pull.checks_that("pending") or any(_work_needed(pull))
    if pull.merge_state == "blocked" and not is_explained:
        yield Obstacle("blocked", f"a rule of {pull.base} stops the merge")
    elif pull.merge_state not in ("clean", "has_hooks", "blocked", "behind", "unstable", "unknown", "dirty", "draft"):
        yield Obstacle("blocked", f"GitHub says that it is {pull.merge_state}")


def _asked_again(pull: Pull) -> bool:
    return any(r.verdict == "changes_requested" and r.comment.author.login in pull.reviewers for r in pull.reviews)


def _join_names(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(names[:NAMES_LISTED]) + more

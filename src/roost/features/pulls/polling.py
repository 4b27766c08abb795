"""Decides when to poll GitHub again.

GitHub's own signs of change are not used, since checks and mergeability change without touching `updatedAt` or an ETag.
Polls fall on multiples of their interval, so that those of all sessions coincide and share their requests.
"""

from roost.features.pulls import readiness
from roost.features.pulls.tracking import GRACE_POLLS, Tracking

# Each pair is a time without change, and the time between polls after that, both in polling intervals. The longer gaps
# are multiples of the shorter ones, so that polls still coincide.
_BACK_OFF = ((2 * GRACE_POLLS, GRACE_POLLS), (3, 3), (0, 1))
# The user may open the pull request after the agent has exited, so the search goes on for this long.
SEARCHED_AFTER_EXIT = 86400.0


def next_poll_at(tracking: Tracking, exited_at: float | None) -> float | None:
    """Return when the next poll is due, or None if only the end of a turn or a request could bring news."""
    at, poll = tracking.looked_at, tracking.policy.poll
    if tracking.is_wanted:
        return tracking.wanted_at
    if tracking.failure:
        return tracking.failed_at + poll
    if tracking.is_outdated:
        return tracking.outdated_at
    may_gain_one = tracking.checkout is not None and bool(tracking.checkout.repositories)
    may_reopen = any(tracked.pull.state == "closed" for tracked in tracking.pulls)
    is_abandoned = exited_at is not None and at > exited_at + SEARCHED_AFTER_EXIT
    if not tracking.open and (is_abandoned or not (may_gain_one or may_reopen)):
        return None
    quiet = max(0.0, at - tracking.changed_at) / poll
    polls = 1 if _is_unsettled(tracking) else next(polls for after, polls in _BACK_OFF if quiet >= after)
    return _next_multiple(at, polls * poll)


def wants_search(tracking: Tracking, now: float) -> bool:
    """Return whether to search the branch for pull requests. While it has an open one, that is done less often."""
    has_one = any(not tracked.is_linked for tracked in tracking.open) and not (tracking.trouble or tracking.is_outdated)
    return not has_one or now >= _next_multiple(tracking.searched_at, GRACE_POLLS * tracking.policy.poll)


def is_overdue(tracking: Tracking, now: float) -> bool:
    """Return whether the facts are older than they ever get while a daemon is running."""
    return bool(tracking.open) and now > tracking.looked_at + GRACE_POLLS * tracking.policy.poll


def _is_unsettled(tracking: Tracking) -> bool:
    """Return whether any open pull request is still changing. One that cannot be fetched does not count."""
    return any(
        evaluation.pull.merge_state == "unstable" or any(o.status == "ci_pending" for o in evaluation.obstacles)
        for evaluation in readiness.evaluate_all(tracking)
        if evaluation.pull.state == "open" and evaluation.tracked.trouble is None
    )


def _next_multiple(after: float, interval: float) -> float:
    return (after // interval + 1) * interval

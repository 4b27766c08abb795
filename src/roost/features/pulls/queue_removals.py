"""Handles a pull request that the merge queue removed. Its own checks still pass, since the group's commit failed."""

from collections.abc import Sequence
from dataclasses import replace

from roost.features.pulls import pull_request
from roost.features.pulls.pull_request import CiCheck, Pull, Removal

EVENT = "merge_group"
_NO_FAULT = ("manual", "merge", "merged", "already_merged", "queue_cleared")


def removal(id: str, reason: str | None, pull: Pull, before: Pull | None) -> Removal | None:
    """Build a removal, unless its reason is harmless. GitHub omits the head, so use the last one seen in the queue."""
    if before and before.removal and before.removal.id == id:
        return before.removal
    reason = (reason or "no reason given").lower()
    head = before.head if before and before.is_queued else pull.head
    return None if reason in _NO_FAULT else Removal(id, reason.replace("_", " "), head)


def with_failures(pull: Pull, commit: str | None, checks: Sequence[CiCheck]) -> Pull:
    """Add the merge group's failed checks, so that they are shown and reported like those of the head."""
    assert pull.removal
    failed = [check for check in pull_request.latest_runs(checks) if check.state == "failed"]
    if not failed and {"checks", "ci"} & set(pull.removal.reason.split()):  # they timed out, or cannot be read
        failed = [CiCheck(pull.removal.id, "checks", "failed", url=pull.url, summary=pull.removal.reason, log="")]
    group = f"commit {commit[:12]}" if commit else "a commit"
    where = f"It ran on {group}, which merges this pull request with {pull.base} and with those queued before it."
    added = (
        replace(each, name=f"{each.name} in the merge queue", event=EVENT, summary=f"{each.summary}\n{where}".strip())
        for each in failed
    )
    return replace(pull, checks=(*pull.checks, *added))


def without_removal(pull: Pull) -> Pull:
    """Return the pull request as it would be if it had never been queued."""
    return replace(pull, removal=None, checks=tuple(check for check in pull.checks if check.event != EVENT))

"""GitHub's JSON as the core's facts. A value that is new to roost never counts as a success."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from roost.core.pulls import facts
from roost.core.pulls.facts import Author, Check, CheckState, Comment, Pull, Review, Thread
from roost.core.pulls.remotes import Candidate
from roost.core.signals import Json
from roost.core.text import shortened

LONGEST_BODY = 8000
_CHECK_STATES: dict[str, CheckState] = {
    "SUCCESS": "passed",
    "NEUTRAL": "skipped",
    "SKIPPED": "skipped",
    "ACTION_REQUIRED": "failed",
    "CANCELLED": "failed",
    "ERROR": "failed",
    "FAILURE": "failed",
    "STARTUP_FAILURE": "failed",
    "TIMED_OUT": "failed",
}


def nodes(connection: Json | None) -> list[Json]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def candidate(node: Json) -> Candidate:
    closed_at = None if node["state"] == "OPEN" else _time(node["closedAt"]) or 0.0
    return Candidate(node["id"], (node["headRepository"] or {}).get("id"), closed_at, node["headRefOid"])


def pull(node: Json, whole: Mapping[str, list[Json]], threads: Sequence[Thread], writers: Collection[str]) -> Pull:
    """`whole` has every node of each connection that can run to several pages."""
    verdicts = [r for r in whole["latestOpinionatedReviews"] if r["state"] in ("APPROVED", "CHANGES_REQUESTED")]
    said = [c for c in [*nodes(node["reviews"]), *nodes(node["comments"])] if c["body"] and not c["isMinimized"]]
    reviewers = (request["requestedReviewer"] or {} for request in nodes(node["reviewRequests"]))
    conflicts = {"MERGEABLE": False, "CONFLICTING": True}.get(node["mergeable"])
    return Pull(
        id=node["id"],
        url=node["url"],
        repository=node["repository"]["nameWithOwner"],
        number=node["number"],
        title=node["title"],
        state=node["state"].lower(),
        head=node["headRefOid"],
        branch=node["headRefName"],
        base=node["baseRefName"],
        is_from_fork=node["isCrossRepository"],
        is_draft=node["isDraft"],
        conflicts=True if node["mergeStateStatus"] == "DIRTY" else conflicts,
        merge_state=node["mergeStateStatus"].lower(),
        review_decision=(node["reviewDecision"] or "").lower() or None,
        has_merge_queue=node["isMergeQueueEnabled"],
        is_queued=node["isInMergeQueue"],
        merge_method=node["repository"]["viewerDefaultMergeMethod"].lower(),
        checks=facts.current(map(_check, whole["contexts"])),
        reviews=tuple(Review(review["state"].lower(), _comment(review, writers)) for review in verdicts),
        # A team's name takes a scope that a token need not have.
        reviewers=tuple(reviewer.get("login", "a team") for reviewer in reviewers),
        threads=tuple(threads),
        comments=tuple(sorted((_comment(each, writers) for each in said), key=lambda comment: comment.at)),
    )


def thread(node: Json, comments: Sequence[Json]) -> Thread | None:
    """None for one that is only part of a review that its author has not submitted."""
    published = tuple(_comment(comment, ()) for comment in comments if comment["state"] != "PENDING")
    return Thread(node["id"], node["path"], node["line"], node["isOutdated"], published) if published else None


def commenters(node: Json) -> set[str]:
    """The people in the conversation. Unlike a review, a comment there does not say whether its author can push."""
    authors = (_comment(comment, ()).author for comment in nodes(node["comments"]) if comment["author"])
    return {author.login for author in authors if not (author.is_bot or author.is_self or author.can_write)}


def _check(node: Json) -> Check:
    if node["__typename"] == "StatusContext":
        return Check(
            id=f"{node['id']}:{node['createdAt']}",
            name=node["context"],
            state=_CHECK_STATES.get(node["state"], "pending"),
            started_at=_time(node["createdAt"]),
            required=node["isRequired"],
            url=node["targetUrl"],
            summary=node["description"] or "",
            log="",
        )
    suite = node["checkSuite"]
    run = suite["workflowRun"]
    return Check(
        id=node["id"],
        name=node["name"],
        state=_CHECK_STATES.get(node["conclusion"], "pending") if node["status"] == "COMPLETED" else "pending",
        workflow=run["workflow"]["name"] if run else None,
        event=run["event"] if run else (suite["app"] or {}).get("slug"),
        started_at=_time(node["startedAt"]),
        number=node["databaseId"] or 0,
        required=node["isRequired"],
        url=node["detailsUrl"],
        summary=node["title"] or "",
        log=None if run else "",  # only GitHub's own runners keep one
    )


def _comment(node: Json, writers: Collection[str]) -> Comment:
    who = node["author"] or {"login": "ghost", "__typename": "User"}
    # MEMBER and COLLABORATOR include people who can only read.
    can_push = (node.get("pullRequestReview") or node).get("authorCanPushToRepository")
    can_write = bool(can_push) or node["authorAssociation"] == "OWNER" or who["login"] in writers
    author = Author(who["login"], who["__typename"] == "Bot", can_write, node["viewerDidAuthor"])
    at = _time(node.get("submittedAt") or node["createdAt"]) or 0.0
    return Comment(node["id"], author, shortened(node["body"], LONGEST_BODY), at, node["url"])


def _time(text: str | None) -> float | None:
    return datetime.fromisoformat(text).timestamp() if text else None

"""What roost knows of one session's pull requests, and how each look at GitHub changes that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from roost.errors import RoostError
from roost.features.pulls.checkouts import Checkout
from roost.features.pulls.facts import Pull

# In polls: the longest between two looks, and how long a push has to show up and start its checks.
PATIENCE = 6


@dataclass(frozen=True)
class Policy:
    """The settings, as they were at the latest look."""

    poll: float = 10.0
    follow: bool = False
    bots: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trouble:
    """Why GitHub could not be read."""

    code: str
    message: str
    hint: str = ""
    retry_at: float | None = None
    status: int = RoostError.status

    def as_error(self) -> RoostError:
        return RoostError(self.code, self.message, self.hint, status=self.status)


@dataclass(frozen=True)
class Tracked:
    host: str
    pull: Pull
    observed_at: float
    head_since: float
    is_linked: bool = False  # by hand, and not for being from the branch
    trouble: Trouble | None = None  # since `observed_at`
    shown: str | None = None  # the head that the person was last shown as ready


@dataclass(frozen=True)
class Told:
    """What the agent has heard about its pull requests."""

    marks: dict[str, str] = field(default_factory=dict)  # each occurrence of a problem, and its topic
    rounds: dict[str, int] = field(default_factory=dict)  # by topic
    offered: dict[str, str] = field(default_factory=dict)  # the marks that wait in the outbox
    attempt: int = 0  # how often the person has asked for more rounds


@dataclass(frozen=True)
class Tracking:
    checkout: Checkout | None = None  # None outside a repository
    pulls: tuple[Tracked, ...] = ()
    trouble: Trouble | None = None  # with finding them
    looked_at: float = 0.0  # when the latest look began, whatever came of it
    searched_at: float = 0.0  # likewise, for the latest that searched by branch
    changed_at: float = 0.0
    outdated_at: float = 0.0  # nothing that was seen before this can be relied on
    pushed_at: float | None = None  # when the branch was seen to have been pushed
    policy: Policy = Policy()
    follow: bool | None = None  # None leaves it to the policy
    told: Told = field(default_factory=Told)
    polls: int = 0  # how many have ended
    wanted_at: float = 0.0  # when a caller last asked for a poll
    failure: Trouble | None = None  # why the latest poll gave no result at all
    failed_at: float = 0.0
    rests: tuple[float, ...] = ()  # the wall times at which the agent stopped and started working, alternately

    @property
    def is_wanted(self) -> bool:
        return self.wanted_at > max(self.looked_at, self.failed_at)

    @property
    def is_followed(self) -> bool:
        return self.policy.follow if self.follow is None else self.follow

    @property
    def is_outdated(self) -> bool:
        return self.looked_at <= self.outdated_at

    @property
    def open(self) -> list[Tracked]:
        return [tracked for tracked in self.pulls if tracked.pull.state == "open"]

    @property
    def first_trouble(self) -> Trouble | None:
        return next(filter(None, [*(tracked.trouble for tracked in self.open), self.trouble]), None)


@dataclass(frozen=True)
class Look:
    """One attempt to learn it all."""

    at: float  # when it began, since all that it saw is at least that recent
    policy: Policy
    checkout: Checkout | None
    searched: bool = False
    trouble: Trouble | None = None
    found: Sequence[str] = ()  # the ids of the branch's own
    seen: Mapping[str, tuple[str, Pull | Trouble]] = field(default_factory=dict)  # by id, each with its host


def observed(before: Tracking, look: Look) -> Tracking:
    """A pull request's facts are replaced whole, or kept whole when they could not be fetched."""
    checkout = settled_checkout(before.checkout, look.checkout)
    has_moved = is_elsewhere(before.checkout, checkout)
    pulls = {t.pull.id: t for t in before.pulls if t.is_linked or not has_moved or t.pull.id in look.found}
    trouble = look.trouble if look.searched else before.trouble
    for id, (host, seen) in look.seen.items():
        if id in pulls:
            pulls[id] = refreshed(pulls[id], seen, look.at)
        elif id in look.found and isinstance(seen, Pull):
            pulls[id] = Tracked(host, seen, look.at, head_since=look.at)
        elif id in look.found and isinstance(seen, Trouble):
            trouble = seen
    is_replaced = any(id in pulls for id in look.found)  # one that is over stays until the branch has another
    kept = [t for id, t in pulls.items() if t.is_linked or t.pull.state == "open" or id in look.found]
    pushed_at = look.at if _was_pushed(before.checkout, checkout) else before.pushed_at
    after = replace(
        before,
        checkout=checkout,
        pulls=tuple(kept if is_replaced else pulls.values()),
        trouble=trouble,
        looked_at=look.at,
        searched_at=look.at if look.searched else before.searched_at,
        pushed_at=None if has_moved else pushed_at,
        policy=look.policy,
    )
    return after if _gist(after) == _gist(before) else replace(after, changed_at=look.at)


def refreshed(tracked: Tracked, seen: Pull | Trouble, at: float) -> Tracked:
    if at < tracked.observed_at:  # a later look has overtaken this one
        return tracked
    if isinstance(seen, Trouble):
        return replace(tracked, trouble=seen)
    head_since = tracked.head_since if seen.head == tracked.pull.head else at
    return replace(tracked, pull=seen, observed_at=at, head_since=head_since, trouble=None)


def linked(tracking: Tracking, host: str, pull: Pull, at: float) -> Tracking:
    pulls = {tracked.pull.id: tracked for tracked in tracking.pulls}
    pulls[pull.id] = replace(refreshed(pulls.get(pull.id, Tracked(host, pull, at, at)), pull, at), is_linked=True)
    return replace(tracking, pulls=tuple(pulls.values()), changed_at=at)


def outdated(tracking: Tracking, now: float) -> Tracking:
    return replace(tracking, outdated_at=now, changed_at=now)


def moved(tracking: Tracking, now: float) -> Tracking:
    """The agent has gone to another folder, so its branch and that one's pull requests must be found anew."""
    kept = tuple(tracked for tracked in tracking.pulls if tracked.is_linked)
    return outdated(replace(tracking, checkout=None, pulls=kept, trouble=None, pushed_at=None), now)


def unlinked(tracking: Tracking, id: str) -> Tracking:
    return replace(tracking, pulls=tuple(tracked for tracked in tracking.pulls if tracked.pull.id != id))


def shown(tracking: Tracking, heads: Mapping[str, str]) -> Tracking:
    """Note the heads that the person has seen as ready, by their pull requests' addresses."""
    return replace(tracking, pulls=tuple(replace(t, shown=heads.get(t.pull.url, t.shown)) for t in tracking.pulls))


def why_none(tracking: Tracking) -> Trouble:
    checkout = tracking.checkout
    if not tracking.looked_at:
        return Trouble("not_read", "GitHub has not been read yet")
    if checkout is None:
        return Trouble("not_a_repository", "its folder is not in a git repository")
    if not checkout.repositories:
        return Trouble("no_remote", "its repository has no GitHub remote", "Add one with `git remote add`.")
    if checkout.branch is None:
        return Trouble("no_branch", "its folder is on no branch")
    hint = "Open one, or name one from another branch with `roost pr link`."
    return tracking.trouble or Trouble("not_found", f"none is from the branch {checkout.remote_branch}", hint)


def settled_checkout(before: Checkout | None, now: Checkout | None) -> Checkout | None:
    """A rebase detaches HEAD and a folder can be deleted, and neither makes the branch's work someone else's."""
    return before if before and (now is None or (now.branch is None and before.branch)) else now


def is_elsewhere(before: Checkout | None, now: Checkout | None) -> bool:
    return (before and before.branch) != (now and now.branch)


def _was_pushed(before: Checkout | None, now: Checkout | None) -> bool:
    return bool(before and now and now.pushed and now.pushed != before.pushed)


def _gist(tracking: Tracking) -> object:
    trouble = tracking.first_trouble
    return (tracking.checkout, [tracked.pull for tracked in tracking.pulls], trouble and trouble.code)

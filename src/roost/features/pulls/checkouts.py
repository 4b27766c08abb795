"""Where a checkout's work goes: under which name, and to which repositories."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from roost.features.pulls.remotes import Repository


@dataclass(frozen=True)
class Checkout:
    branch: str | None  # None when HEAD is detached
    head: str | None = None
    remote_branch: str | None = None  # what it is called once pushed
    repositories: tuple[Repository, ...] = ()  # of every remote that may be on GitHub
    targets: tuple[Repository, ...] = ()  # those of them that the branch may have been pushed to
    pushed: str | None = None  # the commit that git last saw there


@dataclass(frozen=True)
class Remote:
    fetched: Repository | None
    pushed: Repository | None


@dataclass(frozen=True)
class Clues:
    """What git knows."""

    branch: str | None
    head: str | None
    remotes: Mapping[str, Remote]
    config: Mapping[str, str] = field(default_factory=dict)
    tips: Mapping[str, str] = field(default_factory=dict)  # of remote branches, by REMOTE/BRANCH
    contained: Collection[str] = ()  # those of them that HEAD contains
    origin_story: str = ""  # the first entry of the branch's reflog


def checkout(clues: Clues) -> Checkout:
    named = (repository for remote in clues.remotes.values() for repository in (remote.fetched, remote.pushed))
    repositories = tuple(dict.fromkeys(filter(None, named)))
    if clues.branch is None:
        return Checkout(None, clues.head, repositories=repositories)
    name = _remote_branch(clues, clues.branch)
    remotes = _destinations(clues, name)
    targets = tuple(dict.fromkeys(filter(None, (clues.remotes[remote].pushed for remote in remotes))))
    pushed = next(filter(None, (clues.tips.get(f"{remote}/{name}") for remote in remotes)), None)
    return Checkout(clues.branch, clues.head, name, repositories, targets, pushed)


def upstream(config: Mapping[str, str], branch: str) -> str | None:
    merge = config.get(f"branch.{branch}.merge", "")
    is_remote = merge.startswith("refs/heads/") and config.get(f"branch.{branch}.remote") != "."
    return merge.removeprefix("refs/heads/") if is_remote else None


def _remote_branch(clues: Clues, branch: str) -> str:
    """An upstream of another name is either where the branch is pushed, or merely what it was cut from."""
    other = upstream(clues.config, branch)
    if other is None or any(f"{remote}/{branch}" in clues.tips for remote in clues.remotes):
        return branch
    was_cut_from_it = clues.origin_story.startswith("branch: Created") and clues.origin_story.endswith(f"/{other}")
    return branch if was_cut_from_it and clues.config.get("push.default") not in ("upstream", "tracking") else other


def _destinations(clues: Clues, name: str) -> list[str]:
    """With no word from the settings, any remote but one whose branch of that name holds other work."""
    config, branch = clues.config, clues.branch or ""
    tracked = config.get(f"branch.{branch}.remote") if upstream(config, branch) == name else None
    chosen = config.get(f"branch.{branch}.pushremote") or config.get("remote.pushdefault") or tracked
    holding = [remote for remote in clues.remotes if f"{remote}/{name}" in clues.contained]
    if chosen is not None and chosen in clues.remotes:
        return [chosen] if f"{chosen}/{name}" in clues.tips else [chosen, *holding]
    return holding or [remote for remote in clues.remotes if remote == "origin" or f"{remote}/{name}" not in clues.tips]

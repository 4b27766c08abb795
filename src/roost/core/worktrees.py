"""A worktree that roost made, and what removing it would lose."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from roost.core.text import one_line
from roost.errors import RoostError

NAMED = 20


@dataclass(frozen=True)
class Worktree:
    """It is stored, so a new field needs a default."""

    path: str
    repository: str  # the main checkout
    git_dir: str  # tells this worktree from whatever may come to stand at its path
    branch: str
    is_new_branch: bool  # made with it, and so removed with it
    base: tuple[str, ...] = ()  # the commit that the branch was cut from, then the ref that named it
    copied: tuple[str, ...] = ()  # patterns
    skipped_setup: str | None = None  # the command of a repository that was not trusted
    ready_at: float = 0.0


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str


@dataclass(frozen=True)
class Losses:
    files: Sequence[str] = ()  # not committed
    copies: Sequence[str] = ()  # ignored files like those copied in, which have been written since
    commits: Sequence[Commit] = ()  # on no other branch, tag or remote, and not merged
    repositories: Sequence[str] = ()  # within it and with work of their own, which no ref outside can hold

    def __bool__(self) -> bool:
        return bool(self.files or self.copies or self.commits or self.repositories)


def require_removable(name: str, losses: Losses, force: bool) -> None:
    if not losses or (force and not losses.repositories):
        return
    lines = [
        *_named("uncommitted", losses.files),
        *_named("changed, and ignored by git", losses.copies),
        *_named("unpushed", [f"{commit.id[:12]} {commit.subject}" for commit in losses.commits]),
        *_named("a repository with work of its own", losses.repositories),
    ]
    hint = f"Commit and push it, or `roost rm --force {name}` saves it under a ref first."
    if losses.repositories:
        hint = "No ref can save a repository within another. Push its work, or move or delete it."
    raise RoostError("work_would_be_lost", "\n".join([f"removing {name}'s worktree would lose work:", *lines]), hint)


def restoring(worktree: Worktree, ref: str) -> str:
    return shlex.join(["git", "-C", worktree.repository, "branch", ref.removeprefix("refs/roost/"), ref])


def _named(kind: str, names: Sequence[str]) -> list[str]:
    more = [f"and {len(names) - NAMED:,} more"] if len(names) > NAMED else []
    return [f"  {kind}: {one_line(name, 200)}" for name in [*names[:NAMED], *more]]

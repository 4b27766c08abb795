"""A session's worktree from its making to its removal, and the work in any session's checkout."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roost import settings
from roost.core.session import Session
from roost.core.worktrees import Worktree, require_removable, restoring
from roost.daemon import launching
from roost.errors import RoostError
from roost.operations.context import Context
from roost.system import changes, losses, worktrees
from roost.system.git import Git, top
from roost.views.worktrees import Changes, Diff, Leftovers

LISTED = 100
# A folder may be in a huge checkout, such as a home kept in git, and `show` has more to tell than that.
CHANGES_WITHIN = 10.0


@dataclass(frozen=True)
class Wanted:
    """What is None for `copy` or `setup` comes from the repository's own file."""

    branch: str | None = None
    base: str | None = None
    copy: Sequence[str] | None = None
    setup: str | None = None

    @property
    def words(self) -> list[str]:
        return [self.branch or "", self.base or "", self.setup or "", *(self.copy or ())]


@contextlib.asynccontextmanager
async def made(
    ctx: Context, folder: str, name: str, wanted: Wanted, env: Mapping[str, str], trust: bool
) -> AsyncIterator[Worktree]:
    """A worktree that is ready for work. It is removed again unless a session has been started in it."""
    services, git = ctx.runtime.services, Git(folder, launching.without_session(env))
    source = await worktrees.source(git)
    # Only the person's word lets a repository run commands, which an agent could have written there.
    is_trusted = (trust and ctx.caller.is_owner) or services.settings.current.trusts(source.repository)
    own = settings.of_repository(source.checkout).worktree
    git = git.at(source.checkout)
    async with ctx.runtime.arranging_worktrees:
        adding = replace(git, runs_hooks=is_trusted)
        worktree = await worktrees.add(
            adding, source.repository, services.home.worktrees, name, wanted.branch, wanted.base
        )
    try:
        patterns = tuple(own.copied if wanted.copy is None else wanted.copy)
        await worktrees.copy(git, worktree, patterns)
        command = own.setup if wanted.setup is None else wanted.setup
        skipped = command if command and wanted.setup is None and not is_trusted else None
        if command and not skipped:
            await ctx.wait(worktrees.set_up(worktree, command, git.env))
        yield replace(worktree, copied=patterns, skipped_setup=skipped, ready_at=time.time())
    except BaseException:
        if not any(session.spec.folder == worktree.path for session in ctx.ledger.sessions.values()):
            await worktrees.discard(git, worktree)
        raise


def require_unshared(ctx: Context, session: Session) -> None:
    others = (other for other in ctx.ledger.sessions.values() if other.spec != session.spec and not other.facts.exit)
    guests = [other.spec.name for other in others if Path(other.spec.folder).is_relative_to(session.spec.folder)]
    if session.spec.worktree and guests:
        message = f"{session.spec.name}'s worktree is in use by {', '.join(guests)}"
        raise RoostError("worktree_in_use", message, f"`roost stop {guests[0]}` first.")


async def remove(ctx: Context, session: Session, force: bool) -> Leftovers:
    """Remove the worktree that roost made for an exited session. Any other folder is left as it is."""
    left: Leftovers = {"saved": None, "kept_branch": None, "kept_folder": None}
    if (worktree := session.spec.worktree) is None:
        return left
    git = Git(worktree.repository)
    async with ctx.runtime.arranging_worktrees:  # two branches may each be all that holds the other's commits
        if os.path.lexists(worktree.path) and not await worktrees.is_intact(git, worktree):
            return left | {"kept_folder": worktree.path}
        if not await git.ask("rev-parse", "--git-dir"):
            return left
        merged = [tracked.pull.head for tracked in session.pulls.pulls if tracked.pull.state == "merged"]
        lost = await losses.find(git, worktree, merged)
        require_removable(session.spec.name, lost, force)
        if lost:
            ref = await losses.save(git, worktree, lost, session.spec.name)
            left["saved"] = {"ref": ref, "command": restoring(worktree, ref)}
        await worktrees.remove(git, worktree)
        return left | {"kept_branch": worktree.branch if await git.commit(f"refs/heads/{worktree.branch}") else None}


async def branch_and_changes(session: Session) -> tuple[str | None, Changes] | None:
    """Read now. None where git cannot tell, or not soon enough."""
    if not top(session.spec.folder):
        return None
    git = Git(session.spec.folder)
    try:
        reading = asyncio.gather(git.branch(), changes.uncommitted(git), changes.unpushed(git, _base(session)))
        async with asyncio.timeout(CHANGES_WITHIN):
            branch, files, commits = await reading
    except (RoostError, TimeoutError):
        return None
    return branch, {
        "uncommitted": files[:LISTED],
        "uncommitted_count": len(files),
        "unpushed": [{"id": commit.id, "subject": commit.subject} for commit in commits[:LISTED]],
        "unpushed_count": len(commits),
    }


async def diff(ctx: Context, name: str, stat: bool) -> Diff:
    session = ctx.session(name, "observe")
    if not (checkout := top(folder := session.spec.folder)):
        cause = "is not in a git repository" if os.path.isdir(folder) else "does not exist"
        raise RoostError("not_a_repository", f"{folder} {cause}")
    base, text, is_cut = await changes.diff(Git(checkout), _base(session), stat=stat)
    return {"name": name, "base": base, "text": text, "truncated": is_cut}


def _base(session: Session) -> tuple[str, ...]:
    return session.spec.worktree.base if session.spec.worktree else ()

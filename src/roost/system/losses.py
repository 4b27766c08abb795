"""What removing a worktree would lose, and saving that under a ref."""

import contextlib
import filecmp
import os
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from roost.core.worktrees import Commit, Losses, Worktree
from roost.system import changes, worktrees
from roost.system.git import SLOW, Git

# How far a squashed branch is looked for: among the first commits of a trunk to touch some of its files.
SQUASH_CANDIDATES = 50
SQUASH_PATHS = 100
# Saving must not depend on the person having told git who they are.
_IDENTITY = ("-c", "user.name=roost", "-c", "user.email=roost@localhost")
_AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")


async def find(git: Git, worktree: Worktree, merged: Sequence[str]) -> Losses:
    """`merged` are commits that are known to have been merged. The folder may have been deleted by hand."""
    commits = await _commits(git.at(worktree.repository), worktree, merged)
    if not os.path.exists(worktree.path):
        return Losses(commits=commits)
    inside = git.at(worktree.path)
    async with _seeing_all(inside) as scratch:
        files = await changes.uncommitted(scratch)
    copies = [name for name in await worktrees.ignored(inside, worktree.copied) if _is_edited(worktree, name)]
    return Losses(files, copies, commits, await _repositories(inside, files))


async def save(git: Git, worktree: Worktree, losses: Losses, name: str) -> str:
    """Return a ref to the files as they are. What was staged, HEAD and the branch are its parents."""
    repository = git.at(worktree.repository)
    tips = await _tips(repository, worktree)
    tree = f"{tips[0]}^{{tree}}" if tips else ""
    if losses.files or losses.copies:
        async with _seeing_all(git.at(worktree.path)) as scratch:
            staged = await scratch.ask("write-tree")  # there is none during a conflict
            await scratch.run("add", "--all", timeout=SLOW)
            await scratch.run("update-index", "--add", "-z", "--stdin", stdin=_listed(losses.copies))
            files = await scratch.run("write-tree")
        if staged and staged not in (files, await repository.ask("rev-parse", "--verify", tree)):
            tips.append(await _commit(repository, staged, tips[:1], f"What was staged in {name}"))
        tree = files
    is_whole = len(tips) == 1 and not (losses.files or losses.copies)
    commit = tips[0] if is_whole else await _commit(repository, tree, tips, f"What was left in {name}")
    ref = f"refs/roost/saved/{name.replace('.', '-')}-{time.strftime('%Y%m%d')}-{commit[:8]}"
    await repository.run("update-ref", ref, commit)
    return ref


async def _commits(git: Git, worktree: Worktree, merged: Sequence[str]) -> list[Commit]:
    doomed = [f"--exclude={worktree.branch}"] if worktree.is_new_branch else []
    holders = [*doomed, "--branches", "--tags", "--remotes", "--glob=refs/roost/saved", *merged]
    found: list[Commit] = []
    # The commit that it was cut from is no trunk, since by now nothing else may hold it.
    base = (worktree.base[1], worktree.base[1]) if worktree.base[1:] else ()
    for tip in await _tips(git, worktree):
        own = await changes.commits(git, tip, "--not", *holders)
        if own and not await _is_squashed(git, tip, await changes.trunks(git, base, worktree.branch)):
            found += own
    return list(dict.fromkeys(found))


async def _tips(git: Git, worktree: Worktree) -> list[str]:
    """The agent may have left the branch, for another or for none."""
    names = [f"worktrees/{os.path.basename(worktree.git_dir)}/HEAD"] if worktrees.is_registered(worktree) else []
    names += [f"refs/heads/{worktree.branch}"] if worktree.is_new_branch else []
    names += _autostashes(worktree) if worktrees.is_registered(worktree) else []
    return list(dict.fromkeys(filter(None, [await git.commit(name) for name in names])))


def _autostashes(worktree: Worktree) -> list[str]:
    """What an unfinished rebase or merge has put aside is on no ref, not even the stash."""
    files = (Path(worktree.git_dir, name) for name in _AUTOSTASHES)
    return [file.read_text().strip() for file in files if file.is_file()]


async def _is_squashed(git: Git, tip: str, trunks: Sequence[str]) -> bool:
    """Whether a trunk has, or once had, the whole change. Patch ids would not do: they overlook indentation."""
    start = await git.ask("merge-base", tip, *trunks) if trunks else None
    paths = await git.entries("diff-tree", "-r", "-z", "--name-only", start, tip) if start else []
    if not start or not paths:
        return False
    touching = ["--literal-pathspecs", "rev-list", "--reverse", *trunks, f"^{start}", "--", *paths[:SQUASH_PATHS]]
    async with git.scratch_index() as scratch:
        patch = f"{scratch.index}.patch"
        await git.run("diff-tree", "-r", "--binary", *changes.PLAIN_DIFF, f"--output={patch}", start, tip)
        for commit in (await git.run(*touching)).split()[:SQUASH_CANDIDATES]:
            await scratch.run("read-tree", commit)
            strictly = ("--cached", "--check", "--no-ignore-whitespace", "--whitespace=nowarn")
            if (await scratch.attempt("apply", "--reverse", *strictly, patch)).ok:
                return not set(paths) & await _other_modes(git, commit, tip)
    return False


async def _other_modes(git: Git, one: str, other: str) -> set[str]:
    """`git apply` only warns of a file whose mode is not the patch's."""
    raw = await git.entries("diff-tree", "-r", "-z", one, other)
    return {path for about, path in zip(raw[::2], raw[1::2], strict=True) if about[1:7] != about[8:14]}


async def _repositories(git: Git, uncommitted: Sequence[str]) -> list[str]:
    """Submodules and clones within the worktree, with work that exists nowhere else."""
    links = [entry.partition("\t")[2] for entry in await git.entries("ls-files", "-z", "-s") if entry[:6] == "160000"]
    ignored = await git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", timeout=SLOW)
    clones = [name.rstrip("/") for name in (*uncommitted, *ignored.split("\0")) if name.endswith("/")]
    found = []
    for name in dict.fromkeys([*links, *clones]):
        inner = git.at(os.path.join(git.folder, name))
        if os.path.exists(os.path.join(inner.folder, ".git")) and await _has_own_work(inner):
            found.append(name)
    return found


async def _has_own_work(git: Git) -> bool:
    """A tag may have been fetched or made here. It is taken for fetched unless a local branch has its commit."""
    return bool(
        await changes.uncommitted(git)
        or await changes.commits(git, "--branches", "--not", "--remotes")
        or await changes.commits(git, "--all", "--not", "--remotes", "--tags")
    )


@contextlib.asynccontextmanager
async def _seeing_all(git: Git) -> AsyncIterator[Git]:
    """A git that does not overlook the files marked assume-unchanged or skip-worktree."""
    async with git.scratch_index() as scratch:
        marked = [entry[2:] for entry in await scratch.entries("ls-files", "-z", "-v") if entry[0] in "hsS"]
        if present := [name for name in marked if os.path.lexists(os.path.join(git.folder, name))]:
            for unmark in ("--no-assume-unchanged", "--no-skip-worktree"):
                await scratch.run("update-index", unmark, "-z", "--stdin", stdin=_listed(present))
        yield scratch


def _is_edited(worktree: Worktree, name: str) -> bool:
    own, original = os.path.join(worktree.path, name), os.path.join(worktree.repository, name)
    with contextlib.suppress(OSError):
        return os.lstat(own).st_ctime > worktree.ready_at and not filecmp.cmp(own, original, shallow=False)
    return True


async def _commit(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    flags = [word for parent in parents for word in ("-p", parent)]
    return await git.run(*_IDENTITY, "commit-tree", "--no-gpg-sign", "-m", message, *flags, tree)


def _listed(names: Sequence[str]) -> str:
    return "".join(f"{name}\0" for name in names)

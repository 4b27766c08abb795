"""What has been done in a checkout: uncommitted files, unpushed commits and the whole diff."""

import os
from collections.abc import Sequence
from pathlib import Path

from roost.core.worktrees import Commit
from roost.system import submodules
from roost.system.git import SLOW_TIMEOUT, Git

LONGEST_DIFF = 8 * 1024 * 1024
# The user's settings could otherwise run programs, add colour or change the patch's format.
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", "--unified=3")
_SOME_WERE_NOT_ADDED = 1  # an exit status of `git add --ignore-errors`
_TRUNKS = (
    "refs/remotes/*/HEAD",
    *(f"refs/{at}/{name}" for at in ("remotes/*", "heads") for name in ("main", "master")),
)


async def uncommitted(git: Git) -> list[str]:
    """Return the paths of changed and untracked files. `git` must be at the top of the checkout."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    listed = [entry[3:] for entry in await git.entries("status", *options)]
    return list(dict.fromkeys([*listed, *await _in_absent_submodules(git)]))


async def _in_absent_submodules(git: Git) -> list[str]:
    """Return the files in the folders of submodules that are not checked out, which `git status` overlooks."""
    found: list[str] = []
    for name in await submodules.listed(git):
        folder = os.path.join(git.folder, name)
        if os.path.islink(folder) or not os.path.isdir(folder) or not os.listdir(folder):
            continue
        if os.path.exists(os.path.join(folder, ".git")):
            found += (f"{name}/{inner}" for inner in await _in_absent_submodules(git.at(folder)))
        else:
            found += await _files_in(git, name)
    return found


async def _files_in(git: Git, folder: str) -> list[str]:
    """Return the files in a folder of the checkout that are not ignored."""
    with git.at(os.path.join(git.folder, folder)).empty_index() as inside:
        names = await inside.entries("ls-files", "-z", "--others", "--exclude-standard")
    return [os.path.normpath(os.path.join(folder, name)) for name in names]


async def mark_new_files(scratch: Git) -> None:
    """List untracked files in a scratch index, without storing their contents."""
    # A repository within this one that has no commit cannot be added, and should not hide the rest.
    result = await scratch.attempt("add", "--all", "--intent-to-add", "--ignore-errors", timeout=SLOW_TIMEOUT)
    if result.status not in (0, _SOME_WERE_NOT_ADDED):
        raise scratch.failure(result)


async def unpushed(git: Git, base: Sequence[str]) -> list[Commit]:
    """Return the branch's own commits that no remote has, newest first."""
    if not await git.commit("HEAD"):
        return []
    return await commits(git, "HEAD", "--not", "--remotes", *await trunks(git, base, await git.branch()))


async def commits(git: Git, *revisions: str) -> list[Commit]:
    listed = await git.entries("log", "-z", "--format=%H %s", "--ignore-missing", *revisions, "--")
    return [Commit(*entry.split(" ", 1)) for entry in listed]


async def trunks(git: Git, base: Sequence[str], branch: str | None) -> list[str]:
    """Return the commits that a branch is compared with: its base, the base's upstream, and the default branches."""
    listed = await git.run("for-each-ref", "--format=%(objectname) %(refname) %(upstream)", *_TRUNKS, *base[1:])
    refs = [line.split(" ") for line in listed.splitlines()]
    others = [commit for commit, ref, _ in refs if ref != f"refs/heads/{branch}"]
    named = [await git.commit(name) for name in (*base[:1], *(up for _, ref, up in refs if up and ref in base))]
    return list(dict.fromkeys([*others, *filter(None, named)]))


async def diff(git: Git, base: Sequence[str], *, stat: bool) -> tuple[str, bytes, bool]:
    """Diff the files against the commit at which the branch left its trunk.

    Returns that commit, the text of the diff, and whether the text was cut short.
    """
    others = await trunks(git, base, await git.branch())
    start = (await git.query("merge-base", "HEAD", *others) if others else None) or await git.commit("HEAD")
    start = start or await git.empty_tree()
    async with git.scratch_index() as scratch:
        await mark_new_files(scratch)
        text = await _diff_against(scratch, start, stat=stat)
        overlooked = await _in_absent_submodules(scratch)
        for name in await scratch.entries("ls-files", "-z", "--others", "--exclude-standard"):
            overlooked += await _files_in(git, name) if name.endswith("/") else []  # a repository with no commit
    if overlooked:
        text += await _as_new_files(git, overlooked, stat=stat)
    return start, text[:LONGEST_DIFF], len(text) > LONGEST_DIFF


async def _as_new_files(git: Git, names: Sequence[str], *, stat: bool) -> bytes:
    """Return a diff that adds these files. `git add` refuses them, so they are written into an index directly."""
    blob = await git.run("hash-object", "--stdin", stdin="")
    with git.empty_index() as scratch:
        listing = "".join(f"100644 {blob}\t{name}\0" for name in names)
        await scratch.run("update-index", "-z", "--index-info", stdin=listing)
        return await _diff_against(scratch, await git.empty_tree(), stat=stat)


async def _diff_against(scratch: Git, start: str, *, stat: bool) -> bytes:
    file = Path(f"{scratch.index}.diff")
    form = ("--no-ext-diff", "--no-textconv", "--no-color", "--stat=100") if stat else PLAIN_DIFF
    options = (*form, "--ignore-submodules=none", "--submodule=short", f"--output={file}")
    await scratch.run("-c", "core.quotePath=false", "diff", *options, start, "--", timeout=SLOW_TIMEOUT)
    return _read_start(file)


def _read_start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(LONGEST_DIFF + 1)

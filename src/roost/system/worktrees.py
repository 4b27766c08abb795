"""Making a worktree, preparing it, and having git forget it."""

import asyncio
import contextlib
import itertools
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roost.core.worktrees import Worktree
from roost.errors import RoostError
from roost.system import commands
from roost.system.git import LOCATING, SLOW, Git, top

SETUP_LIMIT = 1800.0
SETUP_LINES = 30
_TAIL_BYTES = 8192
# Output goes to a file, since a server that the command leaves running would hold a pipe open for ever.
_SETUP = 'exec >"$1" 2>&1; cd "$2" && exec /bin/sh -c "$3"'


@dataclass(frozen=True)
class Source:
    checkout: str  # the one that was named, which may itself be a worktree
    repository: str


async def source(git: Git) -> Source:
    if not top(git.folder):
        hint = "A worktree needs one: name its folder, or run `git init`."
        raise RoostError("not_a_repository", f"{git.folder} is not in a git repository", hint)
    checkout = await git.run("rev-parse", "--show-toplevel")
    if not os.path.exists(os.path.join(await git.run("rev-parse", "--absolute-git-dir"), "commondir")):
        return Source(checkout, checkout)
    main = (await git.run("worktree", "list", "--porcelain")).partition("\n")[0]
    return Source(checkout, os.path.realpath(main.removeprefix("worktree ")))


async def plan(git: Git, repository: str, home: str, name: str, branch: str | None, base: str | None) -> Worktree:
    """Choose a folder and a branch. The branch is made, unless it exists here."""
    branch = await _free_branch(git, name) if branch is None else await _checked_branch(git, branch)
    is_new = not await git.commit(f"refs/heads/{branch}")
    if base is not None and not is_new:
        hint = "Leave out --base to work on it as it is, or choose another name."
        raise RoostError("bad_branch", f"the branch {branch} already exists", hint)
    if not is_new and (place := await git.run("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")):
        hint = f"To start from it, name a new branch and give --base {branch}."
        raise RoostError("bad_branch", f"the branch {branch} is already checked out in {place}", hint)
    remote = (await git.run("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")).split()
    cut_from: tuple[str, ...] = ()
    if is_new and base is None and len(remote) == 1:
        await git.run("branch", "--track", branch, remote[0])
    elif is_new:
        cut_from = await _base(git, "HEAD" if base is None else base)
        await git.run("branch", "--no-track", branch, cut_from[0])
    folder = os.path.join(os.path.realpath(home), os.path.basename(repository))
    path = next(path for suffix in _suffixes() if not os.path.lexists(path := os.path.join(folder, name + suffix)))
    return Worktree(path, repository, "", branch, is_new, cut_from)


async def check_out(git: Git, worktree: Worktree) -> Worktree:
    await git.run("worktree", "add", "--quiet", worktree.path, worktree.branch, timeout=SLOW)
    return await with_git_dir(git, worktree)


async def with_git_dir(git: Git, worktree: Worktree) -> Worktree:
    """A checkout that failed may have got far enough for git to have a folder for it."""
    if worktree.git_dir or not os.path.isfile(os.path.join(worktree.path, ".git")):
        return worktree
    return replace(worktree, git_dir=await git.at(worktree.path).run("rev-parse", "--absolute-git-dir"))


async def copy(git: Git, worktree: Worktree, patterns: Sequence[str]) -> None:
    """Copy the checkout's ignored files that match. Nothing is overwritten, or written through a link."""

    def copy_all(names: Sequence[str]) -> None:
        for name in names:
            target = Path(worktree.path, name)
            if not os.path.lexists(target) and target.parent.resolve().is_relative_to(worktree.path):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(Path(git.folder, name), target, follow_symlinks=False)

    try:
        await asyncio.to_thread(copy_all, await _ignored(git, patterns))
    except OSError as error:
        raise RoostError("setup_failed", f"cannot copy into the worktree: {error}") from None


async def _ignored(git: Git, patterns: Sequence[str]) -> list[str]:
    """A pattern names files, or folders with all that is in them, from the top of the checkout."""
    if outside := [pattern for pattern in patterns if ".." in pattern.replace("\\", "/").split("/")]:
        raise RoostError("setup_failed", f"cannot copy {outside[0]}: it is outside the repository", "Use --setup.")
    bare = [pattern.replace("\\", "/").strip("/") for pattern in patterns]
    specs = [f":(glob){pattern}{inside}" for pattern in bare if pattern for inside in ("", "/**")]
    names = await git.entries("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *specs) if specs else []
    return [name for name in names if not name.endswith("/")]  # those are repositories


async def set_up(worktree: Worktree, command: str, env: Mapping[str, str]) -> None:
    env = {name: value for name, value in env.items() if name not in LOCATING}
    with tempfile.NamedTemporaryFile(prefix="roost-") as log:
        argv = ["/bin/sh", "-c", _SETUP, "sh", log.name, worktree.path, command]
        result = await commands.run(argv, timeout=SETUP_LIMIT, env=env)
        log.seek(max(0, os.path.getsize(log.name) - _TAIL_BYTES))
        lines = log.read().decode(errors="replace").splitlines()[-SETUP_LINES:]
    if not result.ok:
        ending = f"failed: {result.problem}" if result.status is None else f"exited with status {result.status}"
        message = "\n".join([f"the set-up command `{command}` {ending}", *(f"    {line}" for line in lines)])
        raise RoostError("setup_failed", message, "`--setup ''` starts without it.")


def is_registered(worktree: Worktree) -> bool:
    """Once git has pruned its record, it gives that name to the next worktree that wants it."""
    with contextlib.suppress(OSError):
        link = os.fsdecode(Path(worktree.git_dir, "gitdir").read_bytes().rstrip(b"\n"))
        return os.path.normpath(os.path.join(worktree.git_dir, link)) == os.path.join(worktree.path, ".git")
    return False


async def is_intact(git: Git, worktree: Worktree) -> bool:
    """Whether what stands at its path is the worktree that roost made, and git can still read it."""
    if os.path.islink(worktree.path) or not os.path.isfile(os.path.join(worktree.path, ".git")):
        return False
    return await git.at(worktree.path).ask("rev-parse", "--absolute-git-dir") == worktree.git_dir


def require_unlocked(worktree: Worktree) -> None:
    if is_registered(worktree) and os.path.exists(os.path.join(worktree.git_dir, "locked")):
        unlock = shlex.join(["git", "-C", worktree.repository, "worktree", "unlock", worktree.path])
        raise RoostError("git_failed", f"the worktree {worktree.path} is locked", f"`{unlock}` unlocks it.")


async def forget(git: Git, worktree: Worktree) -> None:
    """Delete git's record of a worktree whose folder is gone. Git keeps a branch that is checked out elsewhere."""
    if is_registered(worktree):
        # The second --force overrides the lock that git holds during a checkout, and leaves if it is killed.
        await git.at(worktree.repository).run("worktree", "remove", "--force", "--force", worktree.path, timeout=SLOW)
    if worktree.is_new_branch:
        await git.at(worktree.repository).attempt("branch", "-D", worktree.branch)
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(worktree.path))


async def _checked_branch(git: Git, branch: str) -> str:
    if await git.ask("check-ref-format", "--branch", branch) != branch or branch == "@":
        hint = "A folder goes before --worktree, and a branch's name after it."
        raise RoostError("bad_branch", f"{branch!r} cannot be a branch's name", hint)
    return branch


async def _free_branch(git: Git, name: str) -> str:
    refs = (await git.run("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")).split()
    stem = "roost-" + name.replace(".", "-")
    return next(stem + end for end in _suffixes() if not any(f"/{stem}{end}/" in f"{ref}/" for ref in refs))


async def _base(git: Git, name: str) -> tuple[str, ...]:
    if not (commit := await git.commit(name)):
        hint = "Make a first commit." if name == "HEAD" else "Name a branch, tag or commit. roost does not fetch."
        raise RoostError("bad_base", f"{name!r} names no commit in {git.folder}", hint)
    ref = await git.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name) or ""
    return (commit, ref) if ref.startswith("refs/") else (commit,)


def _suffixes() -> Iterator[str]:
    return itertools.chain([""], (f"-{number}" for number in itertools.count(2)))

"""What has been done in a checkout: uncommitted files, unpushed commits and the whole diff."""

from collections.abc import Sequence
from pathlib import Path

from roost.core.worktrees import Commit
from roost.system.git import SLOW, Git

LONGEST_DIFF = 8 * 1024 * 1024
# The person's settings could otherwise run programs, add colour or change the patch's form.
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", "--unified=3")
_TRUNKS = (
    "refs/remotes/*/HEAD",
    *(f"refs/{at}/{name}" for at in ("remotes/*", "heads") for name in ("main", "master")),
)


async def uncommitted(git: Git) -> list[str]:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    return list(dict.fromkeys(entry[3:] for entry in await git.entries("status", *options)))


async def unpushed(git: Git, base: Sequence[str]) -> list[Commit]:
    """The branch's own commits that no remote has, the newest first."""
    if not await git.commit("HEAD"):
        return []
    return await commits(git, "HEAD", "--not", "--remotes", *await trunks(git, base, await git.branch()))


async def commits(git: Git, *revisions: str) -> list[Commit]:
    listed = await git.entries(
        "log", "-z", "--no-show-signature", "--format=%H %s", "--ignore-missing", *revisions, "--"
    )
    return [Commit(*entry.split(" ", 1)) for entry in listed]


async def trunks(git: Git, base: Sequence[str], branch: str | None) -> list[str]:
    """The commits that a branch's work is measured against: its base, that one's upstream, and default branches."""
    listed = await git.run("for-each-ref", "--format=%(objectname) %(refname) %(upstream)", *_TRUNKS, *base[1:])
    refs = [line.split(" ") for line in listed.splitlines()]
    others = [commit for commit, ref, _ in refs if ref != f"refs/heads/{branch}"]
    named = [await git.commit(name) for name in (*base[:1], *(up for _, ref, up in refs if up and ref in base))]
    return list(dict.fromkeys([*others, *filter(None, named)]))


async def diff(git: Git, base: Sequence[str], *, stat: bool) -> tuple[str, str, bool]:
    """All since the branch left its trunk, committed or not: that commit, the text, and whether it was cut short."""
    others = await trunks(git, base, await git.branch())
    start = (await git.ask("merge-base", "HEAD", *others) if others else None) or await git.commit("HEAD")
    start = start or await git.run("hash-object", "-t", "tree", "--stdin", stdin="")
    async with git.scratch_index() as scratch:
        # A repository within this one that has no commit cannot be added, and should not hide the rest.
        await scratch.attempt("add", "--all", "--intent-to-add", "--ignore-errors", timeout=SLOW)
        file = Path(f"{scratch.index}.diff")
        form = ("--no-color", "--no-textconv", "--stat=100") if stat else PLAIN_DIFF
        await scratch.run("-c", "core.quotePath=false", "diff", *form, f"--output={file}", start, "--", timeout=SLOW)
        text = _beginning(file)
    return start, text[:LONGEST_DIFF].decode(errors="replace"), len(text) > LONGEST_DIFF


def _beginning(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(LONGEST_DIFF + 1)

"""Running git in one folder. It never uses the network, and runs none of a repository's hooks unless told to."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from roost.errors import RoostError
from roost.system import commands

TIMEOUT = 30.0
# Checking out, saving or deleting a large tree.
SLOW = 600.0
# Set within a git hook or alias, these would point every command at the caller's repository.
LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
# Without optional locks, a look never makes the agent's own `git add` fail.
_UNOBTRUSIVE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


@dataclass(frozen=True)
class Git:
    folder: str
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    runs_hooks: bool = False
    index: str | None = None

    def at(self, folder: str) -> Self:
        return replace(self, folder=folder, index=None)

    async def attempt(self, *args: str, stdin: str | None = None, timeout: float = TIMEOUT) -> commands.Result:
        env = {name: value for name, value in self.env.items() if name not in LOCATING} | _UNOBTRUSIVE
        env |= {"GIT_INDEX_FILE": self.index} if self.index else {}
        argv = ["git", "-C", self.folder, *(() if self.runs_hooks else _NO_HOOKS), *args]
        return await commands.run(argv, timeout=timeout, env=env, stdin=None if stdin is None else stdin.encode())

    async def run(self, *args: str, stdin: str | None = None, timeout: float = TIMEOUT) -> str:
        result = await self.attempt(*args, stdin=stdin, timeout=timeout)
        if not result.ok:
            raise self.failure(result)
        return result.output.removesuffix("\n")

    async def ask(self, *args: str) -> str | None:
        """None when git says no. A git that cannot be run has not said so."""
        result = await self.attempt(*args)
        if result.status is None:
            raise self.failure(result)
        return result.output.removesuffix("\n") if result.ok else None

    async def entries(self, *args: str) -> list[str]:
        """What a command with -z lists."""
        return [entry for entry in (await self.run(*args)).split("\0") if entry]

    async def commit(self, name: str) -> str | None:
        return await self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")

    async def branch(self) -> str | None:
        ref = await self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    async def empty_tree(self) -> str:
        return await self.run("hash-object", "-t", "tree", "--stdin", stdin="")

    @contextlib.contextmanager
    def empty_index(self) -> Iterator[Self]:
        """A git with an index of its own, to which every file is untracked."""
        with tempfile.TemporaryDirectory(prefix="roost-") as folder:
            yield replace(self, index=os.path.join(folder, "index"))

    @contextlib.asynccontextmanager
    async def scratch_index(self) -> AsyncIterator[Self]:
        """A git that works on a copy of the index, which leaves what is staged alone."""
        own = os.path.join(await self.run("rev-parse", "--absolute-git-dir"), "index")
        with self.empty_index() as scratch:
            with contextlib.suppress(FileNotFoundError):
                shutil.copy2(own, str(scratch.index))  # its time tells git which entries to doubt
            yield scratch

    def failure(self, result: commands.Result) -> RoostError:
        return RoostError("git_failed", f"git failed in {self.folder}: {result.problem.removeprefix('fatal: ')}")


def top(folder: str) -> str | None:
    """The checkout that a folder is in. Most sessions outside one never need a git process."""
    places = [Path(folder), *Path(folder).parents] if os.path.isdir(folder) else []
    return next((str(place) for place in places if os.path.exists(place / ".git")), None)

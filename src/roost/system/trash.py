"""The trash, where a removed worktree is kept for a while. Each entry is a folder that holds:

    about.json   where it came from, and when
    git/         a copy of git's own folder for the worktree, which has the history of its submodules
    files/       the worktree

`files` arrives last and in one step. So an entry that has it is complete, and one that lacks it is an attempt that was
cut short and has taken nothing away. The trash uses no database, so it outlasts a damaged one.
"""

import asyncio
import contextlib
import logging
import os
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from roost.core.worktrees import TRASH_DAYS, Worktree
from roost.errors import RoostError
from roost.system import folders, rebuildable, worktrees
from roost.system.git import Git

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EntryInfo:
    """Where an entry came from, and when. This is stored in `about.json`, so a new field needs a default."""

    removed_at: float  # wall time
    session: str | None = None
    repository: str | None = None
    branch: str | None = None
    saved_ref: str | None = None
    bytes: int | None = None


_INFO = TypeAdapter(EntryInfo)


@dataclass(frozen=True)
class Entry:
    folder: Path
    info: EntryInfo

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def is_complete(self) -> bool:
        return os.path.isdir(self.files)

    @property
    def expires_at(self) -> float:
        return self.info.removed_at + TRASH_DAYS * 86400

    def contains(self, folder: str) -> bool:
        return Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(self.folder))


async def put(trash: str, id: str, git: Git, worktree: Worktree, info: EntryInfo) -> Entry | None:
    """Move a worktree to the trash. Repeated with the same id, it carries on from where a crash left it.

    Returns None if neither the worktree nor git's folder for it exists any more.
    """
    source = Path(worktree.path)
    if source.is_symlink():
        raise RoostError("trash_failed", f"{source} has been replaced by a link")
    git_dir = Path(worktree.git_dir) if worktrees.is_registered(worktree) else None
    folder, earlier = _free_folder(trash, id)
    if not source.exists() and (earlier or not git_dir):
        await asyncio.to_thread(folders.finish_move, source)
        if earlier:
            await _detach_submodules(git, earlier, worktree)
        return _read(earlier) if earlier else None
    without = await rebuildable.find(git.at(worktree.path))
    try:
        await asyncio.to_thread(_write_entry, folder, source, git_dir, info, without)
    except OSError as error:
        message = f"cannot move {source} to the trash: {error}"
        hint = "Nothing was removed. If the disk is full, `roost trash --empty` may make room."
        raise RoostError("trash_failed", message, hint) from None
    await _detach_submodules(git, folder, worktree)
    return _read(folder)


def _free_folder(trash: str, id: str) -> tuple[Path, Path | None]:
    """Return the folder for a new entry, and the latest complete entry with this id, which is never overwritten."""
    place, earlier, number = Path(trash, id), None, 1
    while os.path.isdir(place / "files"):
        number += 1
        place, earlier = Path(trash, f"{id}-{number}"), place
    return place, earlier


def _write_entry(folder: Path, source: Path, git_dir: Path | None, info: EntryInfo, without: Set[Path]) -> None:
    size = folders.size(source, without) + (folders.size(git_dir) if git_dir else 0)
    folders.delete(folder)
    try:
        folder.mkdir(parents=True)
        (folder / "about.json").write_bytes(_INFO.dump_json(replace(info, bytes=size)))
        if git_dir:
            folders.copy(git_dir, folder / "git")
        if source.exists():
            folders.move(source, folder / "files", without)
        else:
            (folder / "files").mkdir()
    except OSError:
        folders.delete(folder)  # the originals are still in place, and a partial copy would keep the disk full
        raise


async def _detach_submodules(git: Git, folder: Path, worktree: Worktree) -> None:
    """Make each submodule in an entry a repository of its own, since its link to git's folder is about to break."""
    for config in await asyncio.to_thread(list, folder.glob("git/modules/**/config")):
        await git.attempt("config", "--file", str(config), "--unset", "core.worktree")
    await asyncio.to_thread(_absorb_git_folders, folder, worktree)


def _absorb_git_folders(folder: Path, worktree: Worktree) -> None:
    """Move each submodule's git folder into the submodule. One that cannot be moved stays under `git/modules`."""
    files = folder / "files"
    # The next worktree of this name gets the same git folder, and this link would then point to that worktree's index.
    with contextlib.suppress(OSError):
        (files / ".git").unlink()
    # The walk is from the bottom up, since an inner submodule's history lies within the outer one's.
    for parent, _, names in os.walk(files, topdown=False):
        if ".git" in names and (link := Path(parent, ".git")).is_file():
            with contextlib.suppress(OSError, ValueError):
                target = os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
                before = os.path.normpath(Path(worktree.path, Path(parent).relative_to(files), target))
                history = folder / "git" / Path(before).relative_to(worktree.git_dir)
                if (history / "objects").is_dir():
                    link.unlink()
                    history.rename(link)


def entries(trash: str) -> list[Entry]:
    """Return all entries, including incomplete ones, newest first."""
    return sorted(_scan(trash), key=lambda entry: entry.info.removed_at, reverse=True)


def _scan(trash: str) -> Iterator[Entry]:
    """Yield the entries, reading each only when it is needed, since deleting the earlier ones can take minutes."""
    for folder in Path(trash).glob("*"):
        with contextlib.suppress(OSError):  # it is being deleted
            if folder.is_dir() and not folder.is_symlink():
                yield _read(folder)


def _read(folder: Path) -> Entry:
    try:
        return Entry(folder, _INFO.validate_json((folder / "about.json").read_bytes()))
    except (OSError, ValueError):
        return Entry(folder, EntryInfo(removed_at=folder.stat().st_mtime))


async def delete(entry: Entry) -> None:
    """Delete an entry. Its files go first, so that after a failure it is still listed and keeps its date."""
    try:
        for path in (entry.files, entry.folder):
            await asyncio.to_thread(folders.delete, path)
    except OSError as error:
        hint = "It may hold another user's files, as a container leaves. Delete that folder yourself."
        raise RoostError("trash_failed", f"cannot delete {entry.folder}: {error}", hint) from None


async def expire(trash: str, now: float, in_use: Sequence[str]) -> None:
    """Delete the expired entries, except those that contain one of the folders `in_use`."""
    for entry in _scan(trash):
        if entry.expires_at <= now and not any(map(entry.contains, in_use)):
            try:
                await delete(entry)
            except RoostError as error:
                log.warning("%s", error.message)

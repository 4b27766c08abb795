"""Finds the files that a package manager or a build can make again. When in doubt, a file is not rebuildable."""

import asyncio
import contextlib
import math
import os
from collections.abc import Collection
from pathlib import Path

from roost.system.git import Git

# The Cache Directory Tagging Specification requires a tag to begin with this.
_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"
# npm, pnpm, Yarn and Python's installers write these files last. Any file that is newer was edited after the install.
_INSTALL_RECORDS = (
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-integrity",
    ".yarn-state.yml",
    "lib/*/site-packages/*.dist-info/RECORD",
    "bin/[aA]ctivate.*",  # `python -m venv` writes these activation scripts after it has installed pip
)
# Only these belong to a virtual environment, which can be made in a folder that already holds the user's files.
_VIRTUAL_ENVIRONMENT_PARTS = (
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "share",
    "pyvenv.cfg",
    "CACHEDIR.TAG",
    ".gitignore",
    ".lock",
)
# Installed programs write to these folders as they run, so a newer file in one is not an edit by the user.
_RUNTIME_CACHES = ("__pycache__", ".cache", ".vite")


async def find(git: Git) -> set[Path]:
    """Return the folders and files of a checkout that need not be kept."""
    found: set[Path] = set()
    for folder in await asyncio.to_thread(_candidates, git.folder):
        # A folder with a file that git tracks, or would add, is part of the project whatever it is called.
        if await git.at(str(folder)).query("ls-files", "--cached", "--others", "--exclude-standard") == "":
            found.update(await asyncio.to_thread(_unedited_in, folder))
    return found


def _candidates(checkout: str) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(checkout):
        if parent != checkout and _is_generated_folder(Path(parent), files):
            found.append(Path(parent))
            folders.clear()
        elif ".git" in folders:
            folders.remove(".git")
    return found


def _is_generated_folder(folder: Path, files: list[str]) -> bool:
    if "CACHEDIR.TAG" in files and (tag := folder / "CACHEDIR.TAG").is_file():
        with contextlib.suppress(OSError), tag.open("rb") as stream:
            if stream.read(len(_CACHE_SIGNATURE)) == _CACHE_SIGNATURE:
                return True
    return folder.name == "node_modules" or "pyvenv.cfg" in files


def _unedited_in(folder: Path) -> list[Path]:
    try:
        records = (record for pattern in _INSTALL_RECORDS for record in folder.glob(pattern))
        installed_at = max((record.stat().st_mtime for record in records), default=math.inf)
        return _unedited(folder, installed_at, _VIRTUAL_ENVIRONMENT_PARTS if (folder / "pyvenv.cfg").exists() else None)
    except OSError:
        return []


def _unedited(folder: Path, installed_at: float, only: Collection[str] | None = None) -> list[Path]:
    """Return the folder itself if all of it can be deleted, or else the parts that can. Git repositories are kept."""
    entries = list(os.scandir(folder))
    if any(entry.name == ".git" for entry in entries):
        return []
    parts: list[Path] = []
    for entry in (entry for entry in entries if only is None or entry.name in only):
        if entry.is_dir(follow_symlinks=False):
            parts += _unedited(folder / entry.name, math.inf if entry.name in _RUNTIME_CACHES else installed_at)
        elif entry.stat(follow_symlinks=False).st_mtime <= installed_at:
            parts.append(folder / entry.name)
    return [folder] if sum(part.parent == folder for part in parts) == len(entries) else parts

"""Removing a file, and replacing one atomically, so that a reader or a crash finds the old contents or the new."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

NEEDS_ROOM = "Is the disk full? Agents run on, and roost catches up once there is room."
PRIVATE, PRIVATE_PROGRAM = 0o600, 0o700
DRAFT_SUFFIX = ".draft"


@contextlib.contextmanager
def replacing(path: str | Path, *, mode: int = PRIVATE, durable: bool = False) -> Iterator[str]:
    """Yields the path of an empty draft, which is renamed to `path` unless the block raises.

    With `durable`, the new file also survives a power cut. Only one process at a time may replace a given path.
    """
    draft = Path(f"{path}{DRAFT_SUFFIX}")
    draft.unlink(missing_ok=True)
    try:
        draft.touch(mode)
        yield str(draft)
        if durable:
            sync(draft)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if durable:
        sync(draft.parent)


def write(path: str | Path, content: bytes, *, mode: int = PRIVATE, durable: bool = False) -> None:
    with replacing(path, mode=mode, durable=durable) as draft:
        Path(draft).write_bytes(content)


def remove(path: str | Path) -> None:
    """Delete the file if it exists. This avoids pathlib, which interns every name that it is given."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def sync(path: str | Path) -> None:
    """Flush a file or a folder to the disk.

    Never call this on an open database: closing any descriptor of a file drops all of the process's locks on it.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # only macOS has it, and not on every file system
            with contextlib.suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)
    finally:
        os.close(descriptor)

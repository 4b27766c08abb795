"""Getting files onto the disk."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

NEEDS_ROOM = "Is the disk full? Agents run on, and roost catches up once there is room."


def sync(path: str | Path) -> None:
    """A file or a folder. Never an open database: closing any descriptor of a file drops the process's locks on it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # macOS, where not every file system has it
            with contextlib.suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def replacing(path: str) -> Iterator[str]:
    """Yields the path of a draft. It becomes the database at `path`, whole and on the disk, unless the block raises."""
    draft = f"{path}.draft"
    delete_database(draft)
    try:
        yield draft
        sync(draft)
        _delete_logs(path)  # or SQLite would apply another database's log to this one
        os.replace(draft, path)
        sync(os.path.dirname(path))
    finally:
        delete_database(draft)


def delete_database(path: str) -> None:
    Path(path).unlink(missing_ok=True)
    _delete_logs(path)


def _delete_logs(path: str) -> None:
    for suffix in ("-wal", "-shm", "-journal"):
        Path(path + suffix).unlink(missing_ok=True)

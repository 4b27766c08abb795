"""Detecting a corrupt database, and quarantining it: moving it aside, with a note of what was lost."""

import contextlib
import functools
import glob
import os
import sqlite3
import time
from pathlib import Path

from roost.errors import Unavailable
from roost.files import NEEDS_ROOM
from roost.store.database import migrations
from roost.store.tables import decode

_QUARANTINE_INFIX = ".corrupt-"
_NOTE_SUFFIX = ".txt"
_CORRUPT_MARK_SUFFIX = ".suspect"
# The integrity check reads the whole file, so a larger database is checked in the background after the start.
MAX_BYTES_CHECKED_AT_START = 16 * 1024 * 1024
RESTORE_HINT = "The daemon stops, and the next command restores the database from its backup."


class StoreError(Unavailable, sqlite3.Error):
    """A write failed and was rolled back, or a read found corruption."""

    def __init__(self, cause: sqlite3.Error) -> None:
        self.is_corruption = is_corruption(cause)
        if self.is_corruption:
            super().__init__("store_failed", f"roost's database is damaged: {cause}", RESTORE_HINT)
        else:
            super().__init__("store_failed", f"cannot write to roost's database: {cause}", NEEDS_ROOM)


def is_corruption(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def reader(path: str) -> contextlib.closing[sqlite3.Connection]:
    """Opens a read-only connection, which may be used from any thread, by one at a time."""
    database = sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, check_same_thread=False)
    database.text_factory = decode
    return contextlib.closing(database)


def is_quick_to_check(path: str) -> bool:
    return os.path.getsize(path) <= MAX_BYTES_CHECKED_AT_START


def mark_corrupt(path: str) -> None:
    """Leave a marker that makes the next daemon check the whole database before it starts, whatever its size."""
    with contextlib.suppress(OSError):
        Path(path + _CORRUPT_MARK_SUFFIX).touch()


def is_marked_corrupt(path: str) -> bool:
    return os.path.exists(path + _CORRUPT_MARK_SUFFIX)


def clear_corrupt_mark(path: str) -> None:
    Path(path + _CORRUPT_MARK_SUFFIX).unlink(missing_ok=True)


def format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def check_connection(database: sqlite3.Connection, *, thoroughly: bool = True) -> str | None:
    """Returns what is wrong with a database, or None. `thoroughly` adds SQLite's integrity check of the whole file."""
    try:
        if (format := format_of(database)) <= 0:  # a new database is moved into place only after its migrations
            return "it is empty"
        if _columns_in_format(format) - _columns(database):
            return "a table or a column is missing"
        verdict = database.execute("PRAGMA integrity_check(1)").fetchone()[0] if thoroughly else "ok"
    except UnicodeDecodeError:  # SQLite's error message contains the corrupt bytes
        return "its schema is malformed"
    except sqlite3.Error as error:
        if is_corruption(error) or str(error) == "unsupported file format":
            return str(error)
        raise
    return None if verdict == "ok" else " ".join(verdict.split())


def _columns(database: sqlite3.Connection) -> set[tuple[str, str]]:
    query = "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"
    return set(database.execute(query))


@functools.cache
def _columns_in_format(format: int) -> set[tuple[str, str]]:
    """Returns the tables and columns that a format has. The set is empty for a format newer than this roost knows."""
    scripts = migrations()
    with contextlib.closing(sqlite3.connect(":memory:")) as model:
        for script in scripts[:format] if format <= len(scripts) else ():
            model.executescript(script)
        return _columns(model)


def check_file(path: str, *, thoroughly: bool = True) -> str | None:
    """Returns what is wrong with the database file, or None. It never writes, so a corrupt file is kept as found."""
    if not os.path.exists(path):
        return "it is missing"
    if os.path.getsize(path) == 0:  # checked before opening, or SQLite would delete the write-ahead log
        return "it is empty"
    with contextlib.suppress(sqlite3.OperationalError), reader(path) as database:  # a full disk is not corruption
        return check_connection(database, thoroughly=thoroughly)
    return None


def quarantine(path: str, note: str, now: float) -> str:
    """Move the database aside, write the note next to it, and return its new path.

    If the database is missing, an empty file takes its place, so that `roost doctor` reports every loss in the same
    way.
    """
    while os.path.lexists(moved := f"{path}{_QUARANTINE_INFIX}{time.strftime('%Y%m%d-%H%M%S', time.localtime(now))}"):
        now += 1
    Path(moved + _NOTE_SUFFIX).write_text(note + "\n", encoding="utf-8", errors="replace")
    # The write-ahead log is moved last, or a crash in between would leave a valid database without its latest commits.
    for suffix in ("", "-wal", "-shm"):
        with contextlib.suppress(FileNotFoundError):
            os.rename(path + suffix, moved + suffix)
    Path(moved).touch()
    return moved


def quarantined(path: str) -> list[str]:
    return [file for file in _quarantine_files(path) if not file.endswith(("-wal", "-shm", _NOTE_SUFFIX))]


def note_of(moved: str) -> str:
    try:
        return Path(moved + _NOTE_SUFFIX).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return "The database was damaged."


def delete_quarantined(path: str, before: float) -> None:
    """Delete quarantined databases older than `before`, and the logs and notes of any that the user has deleted."""
    kept = tuple(moved for moved in quarantined(path) if os.path.getmtime(moved) >= before)
    for file in _quarantine_files(path):
        if not file.startswith(kept):
            Path(file).unlink(missing_ok=True)


def _quarantine_files(path: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(path)}{_QUARANTINE_INFIX}*"))

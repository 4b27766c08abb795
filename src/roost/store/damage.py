"""Telling a corrupt database from one that merely cannot be written, and setting it aside."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path

from roost.errors import RoostError
from roost.store.hosts import HostRecords
from roost.store.records import Records
from roost.store.teams import TeamRecords

_MARK = ".corrupt-"
_SUSPECT = ".suspect"
# The check reads the whole file, so a larger database is checked while the daemon already serves.
CHECKED_AT_START = 16 * 1024 * 1024


class StoreError(RoostError, sqlite3.Error):
    """A transaction was rolled back."""

    def __init__(self, cause: sqlite3.Error) -> None:
        self.is_corruption = is_corruption(cause)
        hint = "The next command sets the database aside." if self.is_corruption else NEEDS_ROOM
        super().__init__("store_failed", f"cannot write to roost's database: {cause}", hint)


NEEDS_ROOM = "Is the disk full? Agents run on, and roost catches up once there is room."


def is_corruption(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def reader(path: str) -> contextlib.closing[sqlite3.Connection]:
    """A connection that cannot write, for any one thread."""
    return contextlib.closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, check_same_thread=False))


def can_be_checked_later(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > CHECKED_AT_START and not os.path.exists(path + _SUSPECT)


def suspect(path: str) -> None:
    """Have the next daemon check all of it before it starts."""
    with contextlib.suppress(OSError):
        Path(path + _SUSPECT).touch()


def acquit(path: str) -> None:
    Path(path + _SUSPECT).unlink(missing_ok=True)


def in_any_page(database: sqlite3.Connection) -> str | None:
    """What SQLite's own check finds, which reads the whole file."""
    database.text_factory = lambda data: data.decode(errors="replace")
    try:
        verdict = database.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        return str(error) if is_corruption(error) else None
    return None if verdict == "ok" else " ".join(verdict.split())


def find(path: str, format: int, *, thoroughly: bool = True) -> str | None:
    """What is wrong with the contents. It only reads, so what is set aside is what was found."""
    try:
        with reader(path) as database:
            if thoroughly and (problem := in_any_page(database)):
                return problem
            # SQLite does not look inside a value, and only those of this format can be judged here.
            if database.execute("PRAGMA user_version").fetchone()[0] == format:
                database.text_factory = bytes.decode
                _load_what_a_daemon_starts_with(database)
    except sqlite3.Error as error:
        return str(error) if is_corruption(error) else None
    except (ValueError, TypeError, KeyError):
        return "a record cannot be read"
    return None


def _load_what_a_daemon_starts_with(database: sqlite3.Connection) -> None:
    records = Records(database)
    for session in records.sessions():
        records.memory(session.spec.id)
    list(TeamRecords(database).unclosed())
    HostRecords(database).hosts()


def set_aside(path: str, now: float) -> str:
    while os.path.lexists(aside := f"{path}{_MARK}{time.strftime('%Y%m%d-%H%M%S', time.localtime(now))}"):
        now += 1
    for suffix in ("-wal", "-shm", ""):  # SQLite deletes a log that it finds without its database
        with contextlib.suppress(FileNotFoundError):
            os.rename(path + suffix, aside + suffix)
    return aside


def asides(path: str) -> list[str]:
    folder, name = os.path.split(path)
    found = (each for each in os.listdir(folder) if each.startswith(name + _MARK))
    return sorted(os.path.join(folder, each) for each in found if not each.endswith(("-wal", "-shm")))

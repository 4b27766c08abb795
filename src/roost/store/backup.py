"""Writing the database's single backup. A new copy replaces the previous one only after it has been checked."""

import contextlib
import errno
import os
import shutil
import sqlite3
from collections.abc import Callable

from roost import files
from roost.core.feature import Features
from roost.store import damage, repair
from roost.store.database import replacing_database
from roost.store.journal import last_event_id
from roost.store.tables import decode
from roost.store.web import erase_board

# A backup must leave this much disk space for the database's own commits.
MIN_FREE_BYTES = 8 * 1024 * 1024
PAGES_PER_STEP = 1024
INSTRUCTIONS_PER_STEP = 100_000


class BadCopy(Exception):
    """The new copy is damaged, so it must not replace the backup."""


def path_of(database: str) -> str:
    return f"{database}.backup"


def write(
    source: sqlite3.Connection, path: str, features: Features, is_cancelled: Callable[[], bool] = lambda: False
) -> None:
    """Back up the database at `path`, reading it through `source`. This copies all of it, so run it in a thread."""
    (size,) = source.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    if shutil.disk_usage(os.path.dirname(path)).free < size + MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with replacing_database(path_of(path)) as draft, contextlib.closing(sqlite3.connect(draft)) as target:
        target.text_factory = decode
        copy(source, target, is_cancelled)
        target.set_progress_handler(is_cancelled, INSTRUCTIONS_PER_STEP)
        if problem := damage.check_connection(target):
            raise BadCopy(problem)
        unreadable = repair.unreadable_without_slack(target, features)
        if tables := {row.table for row in unreadable} & repair.FROM_BACKUP.keys():
            raise BadCopy(f"a record in the table {min(tables)} cannot be read")
        erase_board(target)
        # The copy may contain unsynced commits. If a power cut undid those, the database would be older than its
        # backup, which counts as damage.
        with contextlib.suppress(FileNotFoundError):
            files.sync(f"{path}-wal")


def copy(
    source: sqlite3.Connection, target: sqlite3.Connection, is_cancelled: Callable[[], bool] = lambda: False
) -> None:
    """Copy a database. The target ends up as a single unsynced file, with no write-ahead log."""

    def stop_if_cancelled(*progress: int) -> None:
        if is_cancelled():
            raise InterruptedError

    target.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
    source.execute("BEGIN")  # reading one snapshot keeps the daemon's commits from restarting the copy
    try:
        source.execute("SELECT count(*) FROM sqlite_master").fetchone()
        source.backup(target, pages=PAGES_PER_STEP, progress=stop_if_cancelled)
    finally:
        source.rollback()
    target.execute("SELECT count(*) FROM sqlite_master").fetchone()  # makes it load the journal mode that was copied
    target.execute("PRAGMA journal_mode = DELETE")


def is_intact(path: str) -> bool:
    return damage.check_file(path_of(path)) is None


def is_ahead_of(database: sqlite3.Connection, path: str) -> bool:
    """Whether the backup has commits that the database lacks, as it does when the write-ahead log has been lost."""
    with contextlib.suppress(sqlite3.Error), damage.reader(path_of(path)) as backup:
        return last_event_id(backup) > last_event_id(database) and is_intact(path)
    return False

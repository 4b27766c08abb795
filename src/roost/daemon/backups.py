"""Keeping the database's backup recent, and finding damage while the daemon runs."""

import asyncio
import contextlib
import logging
import os
import sqlite3
import threading
from collections.abc import Callable

from roost import waiting
from roost.core.feature import Features
from roost.store import backup, damage
from roost.store.database import Database, copies

log = logging.getLogger(__name__)
# A backup follows a durable commit by this long, so that a burst of them needs only one.
DELAY = 1.0
# Backups are spaced out so that they write no more than this on average.
BYTES_A_SECOND = 500_000
# Changes that needed no durable commit are backed up this often, and a failed backup is retried this often.
INTERVAL = 600.0
_Problems = tuple[str | None, str | None]


class Backups:
    def __init__(self, path: str, database: Database, features: Features, on_damage: Callable[[], None]) -> None:
        self._features = features
        self._path, self._db, self._on_damage = path, database, on_damage
        self._file, self._folder = os.stat(path), os.stat(os.path.dirname(path))
        self.problem: str | None = None  # why the latest backup failed
        self._changes_backed_up: int | None = None
        self._is_due, self._is_urgent = asyncio.Event(), asyncio.Event()
        database.on_durable_commit, database.before_durable_transaction = self._on_commit, self._require_contents

    async def run(self) -> None:
        """Keep the backup recent until cancelled.

        The first backup comes soon after the start, and also checks a database that was too large to check then.
        """
        with damage.reader(self._path) as source:
            damage.format_of(source)  # from here on it can read the database even if that is deleted
            try:
                await self._keep_recent(source)
            except asyncio.CancelledError:
                with contextlib.suppress(OSError, sqlite3.Error, backup.BadCopy):
                    if self._has_home() and self._is_behind() and self._size() <= damage.MAX_BYTES_CHECKED_AT_START:
                        self._drop_erased()
                        backup.write(source, self._path, self._features)
                raise

    def check_file(self) -> bool:
        """Whether the database's file is still in place. SQLite would go on writing to a deleted file."""
        with contextlib.suppress(FileNotFoundError):
            if (now := os.stat(self._path)).st_size and os.path.samestat(now, self._file):
                return True
        self._is_due.set()
        self._is_urgent.set()
        return False

    def _require_contents(self) -> None:
        """Raise a corruption error if the database's file has been truncated.

        SQLite would commit to the log of such a file, and nothing could read that back. A deleted file is different: it
        is still whole, and is backed up through the open connection.
        """
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(now := os.stat(self._path), self._file) and now.st_size < self._file.st_size:
                error = sqlite3.DatabaseError("its file has been cut short")
                error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
                raise error

    def _on_commit(self) -> None:
        self._is_due.set()
        if self._db.has_erased:
            self._is_urgent.set()
        self.check_file()

    async def _keep_recent(self, source: sqlite3.Connection) -> None:
        is_routine = True
        while True:
            await asyncio.sleep(DELAY)
            if not self._has_home():
                return
            is_in_place = self.check_file()
            self._is_due.clear()
            self._is_urgent.clear()
            problem = await self._back_up(source, is_routine) if self._is_behind() else None
            if problem := problem or (None if is_in_place else "its file was deleted, emptied or replaced"):
                log.error("the database is damaged (%s), and the next daemon will set it aside", problem)
                self._on_damage()
                return
            await waiting.at_most(min(self._size() / BYTES_A_SECOND, INTERVAL), self._is_urgent.wait())
            is_routine = not await waiting.at_most(INTERVAL, self._is_due.wait())

    async def _back_up(self, source: sqlite3.Connection, is_routine: bool) -> str | None:
        """Write a backup in a thread. Return a description of any damage that this finds in the database."""
        changes, stop = self._db.total_changes, threading.Event()
        with contextlib.suppress(OSError, sqlite3.Error):
            if is_routine or self._db.has_erased:  # pruning erases too, and asks for no backup
                self._drop_erased()
        work = asyncio.get_running_loop().run_in_executor(None, self._write_or_check, source, stop.is_set)
        try:
            failure, found = await asyncio.shield(work)
        finally:
            stop.set()
            await asyncio.gather(work, return_exceptions=True)
        if failure and not self.problem:
            log.error("cannot back up the database: %s", failure)
        self.problem = failure
        if not failure:
            self._changes_backed_up = changes
        return found

    def _write_or_check(self, source: sqlite3.Connection, is_cancelled: Callable[[], bool]) -> _Problems:
        """Write the backup. On failure, return why, and the damage to the database if that is the cause."""
        try:
            backup.write(source, self._path, self._features, is_cancelled)
        except (OSError, sqlite3.Error, backup.BadCopy) as error:
            source.set_progress_handler(is_cancelled, backup.INSTRUCTIONS_PER_STEP)
            try:
                return str(error), damage.check_connection(source)
            except sqlite3.Error:
                return str(error), None
            finally:
                source.set_progress_handler(None, 0)
        return None, None

    def _drop_erased(self) -> None:
        """Remove erased text from the write-ahead log and, after a removal, delete the pre-migration copies."""
        for copy in copies(self._path) if self._db.has_erased else ():
            os.unlink(copy)
        if self._db.truncate_wal():
            self._db.has_erased = False
        elif self._db.has_erased:
            self._on_commit()

    def _has_home(self) -> bool:
        """Whether roost's home folder is the one that the daemon started in, and has not been deleted or replaced."""
        with contextlib.suppress(FileNotFoundError):
            return os.path.samestat(os.stat(os.path.dirname(self._path)), self._folder)
        return False

    def _is_behind(self) -> bool:
        is_missing = not os.path.exists(backup.path_of(self._path))
        return is_missing or self._db.has_erased or self._db.total_changes != self._changes_backed_up

    def _size(self) -> int:
        with contextlib.suppress(OSError):
            return os.path.getsize(self._path)
        return 0

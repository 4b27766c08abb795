"""Opening the database, choosing how durable its commits are, and migrating its schema."""

import contextlib
import functools
import glob
import sqlite3
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path
from types import TracebackType
from typing import Literal, Self

from roost import files
from roost.errors import RoostError, Unavailable
from roost.store.tables import decode
from roost.store.web import erase_board

# One large transaction, such as pruning, would otherwise leave the write-ahead log that large for good.
LOG_BYTES_KEPT = 8 * 1024 * 1024
_LOG_SUFFIXES = ("-wal", "-shm", "-journal")
_SETTINGS = f"""
    PRAGMA fullfsync = ON;  -- on macOS, a plain fsync leaves the data in the drive's cache
    PRAGMA synchronous = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = {LOG_BYTES_KEPT};
    PRAGMA secure_delete = ON;  -- or deleted text would stay in the file's free pages
"""


class Database(sqlite3.Connection):
    """A connection whose transactions (`with database:`) are synced to disk, except those begun with `unsynced`."""

    on_durable_commit: Callable[[], None] | None = None
    before_durable_transaction: Callable[[], None] | None = None  # may raise, to prevent the transaction
    has_erased = False  # set by a removal, until the write-ahead log and the backup are rid of the data
    _is_syncing = True

    @contextlib.contextmanager
    def unsynced(self) -> Iterator[None]:
        """A transaction that does not wait for the disk, for observations that nothing has acted on yet.

        It survives a crash of the daemon. A power cut can undo it until the next durable commit, which syncs it too.
        """
        self.execute("PRAGMA synchronous = NORMAL")
        self._is_syncing = False
        try:
            with self:
                yield
        finally:
            self._is_syncing = True
            self.execute("PRAGMA synchronous = FULL")

    def truncate_wal(self) -> bool:
        """Empty the write-ahead log, which keeps old versions of pages. Returns False at once if a reader needs it."""
        (timeout,) = self.execute("PRAGMA busy_timeout").fetchone()
        self.execute("PRAGMA busy_timeout = 0")
        try:
            return not self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            self.execute(f"PRAGMA busy_timeout = {timeout}")

    def __enter__(self) -> Self:
        if self._is_syncing and self.before_durable_transaction:
            self.before_durable_transaction()
        return super().__enter__()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> Literal[False]:
        is_durable_commit = self.in_transaction and self._is_syncing and error is None
        super().__exit__(kind, error, traceback)
        if is_durable_commit and self.on_durable_commit:
            self.on_durable_commit()
        return False


@functools.cache
def migrations() -> list[str]:
    """Returns the migration scripts. Script N upgrades format N-1 to format N, and never changes once released.

    They are cached, because an upgrade can remove the package while the daemon runs.
    """
    folder = resources.files(__package__) / "migrations"
    return [file.read_text() for file in sorted(folder.iterdir(), key=str) if file.name.endswith(".sql")]


def connect(path: str, scripts: list[str], *, keeps_copy: bool = True) -> Database:
    database = sqlite3.connect(path, factory=Database)
    database.text_factory = decode
    _make_private(path)
    try:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(scripts):
            message = f"{path} has format {version}, and this roost knows formats up to {len(scripts)}"
            raise RoostError("store_too_new", message, "Upgrade roost.")
        database.executescript(_SETTINGS)
        if keeps_copy and 0 < version < len(scripts):
            with (
                replacing_database(f"{path}.format-{version}") as draft,
                contextlib.closing(sqlite3.connect(draft)) as copy,
            ):
                database.backup(copy)
                erase_board(copy)
        if version < len(scripts):
            _migrate(database, scripts[version:], len(scripts))
        database.execute("PRAGMA foreign_keys = ON")
    except sqlite3.Error as error:
        database.close()
        lacks_room = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        hint = files.NEEDS_ROOM if lacks_room else "Nothing in it was changed."
        raise Unavailable("store_failed", f"cannot open {path}: {error}", hint) from None
    except RoostError:
        database.close()
        raise
    return database


def copies(path: str) -> list[str]:
    """Returns the paths of the copies that `connect` made before migrations."""
    return glob.glob(f"{glob.escape(path)}.format-*")


@contextlib.contextmanager
def replacing_database(path: str) -> Iterator[str]:
    """Like `files.replacing`, but it also deletes SQLite's logs, which would otherwise be applied to the new file."""
    with files.replacing(path, durable=True) as draft:
        _delete_logs(draft)
        try:
            yield draft
        finally:
            _delete_logs(draft)
        _delete_logs(path)


def _make_private(path: str) -> None:
    """SQLite gives new logs the database's mode, but those that a crash has left keep their own."""
    for suffix in ("", *_LOG_SUFFIXES):
        with contextlib.suppress(OSError):
            Path(path + suffix).chmod(files.PRIVATE)


def _delete_logs(path: str) -> None:
    for suffix in _LOG_SUFFIXES:
        Path(path + suffix).unlink(missing_ok=True)


def _migrate(database: sqlite3.Connection, scripts: list[str], version: int) -> None:
    """Run the scripts in one transaction.

    Foreign keys are off meanwhile, or dropping a table in order to rebuild it would delete every row that refers to it.
    """
    database.execute("PRAGMA foreign_keys = OFF")
    with database:
        database.executescript("\n;".join(["BEGIN", *scripts, f"PRAGMA user_version = {version}"]))
        if orphan := database.execute("PRAGMA foreign_key_check").fetchone():
            table, _, parent, _ = orphan
            raise sqlite3.IntegrityError(f"format {version} would leave rows of {table} without their {parent}")

"""Opening the database, and bringing its format up to date."""

import contextlib
import sqlite3
from importlib import resources

from roost.errors import RoostError
from roost.store.damage import NEEDS_ROOM

# One large transaction, such as pruning, would otherwise leave the write-ahead log that large for good.
LOG_BYTES_KEPT = 8 * 1024 * 1024


def migrations() -> list[str]:
    """Script N takes format N-1 to format N. A released script never changes."""
    folder = resources.files(__package__) / "migrations"
    return [file.read_text() for file in sorted(folder.iterdir(), key=str) if file.name.endswith(".sql")]


def connect(path: str, scripts: list[str]) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    try:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(scripts):
            message = f"{path} has format {version}, and this roost knows formats up to {len(scripts)}"
            raise RoostError("store_too_new", message, "Upgrade roost.")
        # NORMAL loses nothing when the daemon dies. A power cut can lose the last commits, and the agents too.
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        database.execute(f"PRAGMA journal_size_limit = {LOG_BYTES_KEPT}")
        if 0 < version < len(scripts):
            with contextlib.closing(sqlite3.connect(f"{path}.format-{version}")) as backup:
                database.backup(backup)
        if pending := scripts[version:]:
            database.executescript(f"BEGIN; {';'.join(pending)}; PRAGMA user_version = {len(scripts)}; COMMIT")
    except sqlite3.Error as error:
        database.close()
        lacks_room = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        hint = NEEDS_ROOM if lacks_room else "Move it aside to start afresh."
        raise RoostError("store_failed", f"cannot open {path}: {error}", hint) from None
    except RoostError:
        database.close()
        raise
    return database

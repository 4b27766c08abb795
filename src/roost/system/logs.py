"""The daemon's log: two files, bounded in size and in age."""

import contextlib
import logging.handlers
import os
import time

FILE_BYTES = 2_000_000
FILE_AGE = 14 * 86_400


class DaemonLog(logging.handlers.RotatingFileHandler):
    def __init__(self, path: str) -> None:
        super().__init__(path, maxBytes=FILE_BYTES, backupCount=1, encoding="utf-8", errors="replace")
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))

    def expire(self, now: float) -> None:
        """Start a new file once the first entry is too old, and delete the previous file once its last entry is."""
        with contextlib.suppress(OSError), self.lock or contextlib.nullcontext():
            if self._first_entry_time(now) < now - FILE_AGE:
                self.doRollover()
            if os.stat(earlier := f"{self.baseFilename}.1").st_mtime < now - FILE_AGE:
                os.unlink(earlier)

    def restore(self) -> None:
        """Begin a new file if this one was deleted."""
        if not os.path.exists(self.baseFilename) and (deleted := self.setStream(self._open())):
            deleted.close()

    def _first_entry_time(self, otherwise: float) -> float:
        with open(self.baseFilename, errors="replace") as file:
            for line in file:
                with contextlib.suppress(ValueError):  # lines that came from standard error have no date
                    return time.mktime(time.strptime(line[:19], "%Y-%m-%d %H:%M:%S"))
        return otherwise

"""The locks that allow only one daemon for each home. They are held until the process ends, however it ends.

The main lock is on the home folder itself, since a file can be deleted and a second daemon could then lock a new
one. systemd-tmpfiles also leaves a locked folder alone. `daemon.lock` holds the daemon's process id, and is locked too
so that clients can wait for that process to end.
"""

import contextlib
import fcntl
import os
import time

import psutil

from roost import files
from roost.errors import RoostError
from roost.home import Home
from roost.system import sockets

# The previous daemon may have closed its socket and still be shutting down, so a new one waits this long.
ACQUIRE_TIMEOUT = 10.0
RETRY_INTERVAL = 0.02
_PID_WIDTH = 20


class DaemonLock:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = os.open(home.path, os.O_RDONLY | os.O_DIRECTORY)
        self._file = os.open(home.daemon_lock, os.O_RDWR | os.O_CREAT, 0o600)
        self._asked_to_end: set[psutil.Process] = set()

    def acquire(self) -> bool:
        """Take the locks. Returns False if another daemon already serves this home."""
        give_up_at = time.monotonic() + ACQUIRE_TIMEOUT
        while not sockets.is_listening(self._home.api_socket):
            if _try_lock(self._folder) and self._lock_file():
                return True
            if time.monotonic() > give_up_at:
                holder = self._holder_pid() or "unknown"
                message = f"a daemon (process {holder}) holds {self._home.path} and does not answer"
                raise RoostError("daemon_failed", message, "End that process; agents are not affected.")
            time.sleep(RETRY_INTERVAL)
        return False

    @property
    def has_home(self) -> bool:
        """Whether the locked folder is still at the home's path. A new folder there may have a daemon of its own."""
        return _is_same_file(self._folder, self._home.path)

    def restore(self) -> None:
        """Write `daemon.lock` again if it was deleted. The new file is locked before it is renamed into place."""
        if not _is_same_file(self._file, self._home.daemon_lock):
            with files.replacing(self._home.daemon_lock) as draft:
                earlier, self._file = self._file, os.open(draft, os.O_RDWR)
                os.close(earlier)
                _try_lock(self._file)
                self._write_pid()

    def _lock_file(self) -> bool:
        """Lock `daemon.lock`, and return whether this is now the only daemon.

        A daemon of roost 0.1 locks only this file, and cannot restore a deleted socket. If one is found, it is asked to
        end.
        """
        is_taken = _try_lock(self._file)
        if not (is_taken and self._holder_pid()):  # an empty file is new, and a daemon may hold the deleted one
            others = _other_daemons(self._home)
            for process in others - self._asked_to_end:
                with contextlib.suppress(psutil.Error):
                    process.terminate()
            self._asked_to_end |= others
            is_taken = is_taken and not others
        if is_taken:
            self._write_pid()
        return is_taken

    def _holder_pid(self) -> str:
        return os.pread(self._file, _PID_WIDTH, 0).decode(errors="replace").strip()

    def _write_pid(self) -> None:
        with contextlib.suppress(OSError):  # opening the database reports a full disk more clearly
            os.pwrite(self._file, str(os.getpid()).ljust(_PID_WIDTH).encode(), 0)


def _try_lock(file: int) -> bool:
    """Try to take the lock. If the file system cannot lock folders, this succeeds and the file's lock must suffice."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if isinstance(error, BlockingIOError):
            return False
        if not os.path.isdir(file):
            raise
    return True


def _is_same_file(file: int, path: str) -> bool:
    try:
        return os.path.samestat(os.fstat(file), os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return False


def _other_daemons(home: Home) -> set[psutil.Process]:
    """Return the daemons that have this home's database open, which a daemon does only once it has its lock."""
    database, found = os.path.realpath(home.database), set()
    for process in psutil.process_iter() if os.path.exists(database) else ():
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[-2:] == ["-m", "roost.serve"] and database in [f.path for f in process.open_files()]:
                found.add(process)
    return found

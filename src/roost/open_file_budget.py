"""Divides the daemon's open files among its callers, so that enough always remain for observing sessions.

The API socket, each TCP port and the waits that are relayed to hosts each get a share. Waits and streams, which can
last for hours, may use three quarters of a share. The rest is reserved for short requests.
"""

import contextlib
import resource
from typing import Self

from roost.errors import OverLimit

WANTED_FILES = 10_240
SOCKET_SHARE, PORT_SHARE, HOSTS_SHARE = 1 / 2, 1 / 16, 1 / 16
WAITS_SHARE = 3 / 4


def raise_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = WANTED_FILES if hard == resource.RLIM_INFINITY else min(WANTED_FILES, hard)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class Capacity:
    """The limits of one share, and the waits that are using it."""

    def __init__(self, share: float) -> None:
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self.files = WANTED_FILES if files == resource.RLIM_INFINITY else files
        self.connections = max(2, int(self.files * share))
        self.waits = int(self.connections * WAITS_SHARE)
        self.waiting: set[Admission] = set()


class Admission:
    """Tracks one request. From `begin_wait` to the end of the `with` block, it counts against the limit on waits."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity, self._is_over = capacity, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._is_over = True
        self._capacity.waiting.discard(self)

    def begin_wait(self) -> None:
        """Count this request as a wait, or raise `too_many_waits`. A second call does nothing."""
        capacity = self._capacity
        if self._is_over or self in capacity.waiting:
            return
        if len(capacity.waiting) >= capacity.waits:
            message = f"{capacity.waits:,} waits and streams are open, the most that {capacity.files:,} files allow"
            hint = "Nothing was cancelled. Wait again later, or raise `ulimit -n` and run `roost daemon restart`."
            raise OverLimit("too_many_waits", message, hint)
        capacity.waiting.add(self)

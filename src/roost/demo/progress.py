"""The demo's progress and time limit, shared by the script's thread, the display and the signal handlers.

They share plain attributes with no lock, because a signal handler could deadlock on one.
"""

import math
import time
from dataclasses import dataclass, field

import psutil

# Seconds from the start of the process. The demo promises to end within 40, and the rest is for cleaning up.
TIME_LIMIT = 34
# When time runs out, the demo fails only if one step has taken this long. Otherwise the machine is just slow.
STUCK_AFTER = 20
# A process that seems older than this was a shell that ran roost with `exec`, so its start time is misleading.
MAX_STARTUP_SECONDS = 5
POLL_INTERVAL = 0.03


class Cancelled(Exception):
    """Raised in the script's thread to end the script early."""


def _process_start() -> float:
    return time.monotonic() - min(max(0.0, time.time() - psutil.Process().create_time()), MAX_STARTUP_SECONDS)


@dataclass
class DemoProgress:
    started_at: float = field(default_factory=_process_start)
    time_limit: float = field(default_factory=lambda: TIME_LIMIT)
    waiting_for: str = "the daemon to start"
    waiting_since: float = 0.0
    signal: int | None = None
    is_over: bool = False
    is_kept_open: bool = False  # the user has pressed a key, so there is no time limit
    user_took_over: bool = False  # the user has changed a session, so the script's expectations no longer hold

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started_at

    @property
    def seconds_left(self) -> float:
        if self.is_over or self.signal:
            return 0
        return math.inf if self.is_kept_open else max(0.0, self.time_limit - self.elapsed)

    @property
    def is_stuck(self) -> bool:
        return self.elapsed - self.waiting_since > STUCK_AFTER

    def start_waiting(self, what: str) -> None:
        self.waiting_for, self.waiting_since = what, self.elapsed

    def end_within(self, seconds: float) -> None:
        self.time_limit = min(self.time_limit, self.elapsed + seconds)

    def pause(self, seconds: float = POLL_INTERVAL) -> None:
        """Sleep in the script's thread. Raise `Cancelled` if the demo is over."""
        until = time.monotonic() + seconds
        while not self.is_over and time.monotonic() < until:
            time.sleep(POLL_INTERVAL)
        if self.is_over:
            raise Cancelled

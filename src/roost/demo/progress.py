"""How far the demo has come, and when it ends. The story's thread, the audience and signal handlers all share it.

They share plain attributes, since a signal handler could deadlock on a lock.
"""

import math
import time
from dataclasses import dataclass, field

import psutil

# From the start of the process. The rest of 40 seconds is for clearing up.
TIME_LIMIT = 34
# When time is up, one step that has taken this long is a failure. Otherwise the machine is only slow.
STUCK_AFTER = 20
# A process that seems older than this was a shell before it became roost.
MAX_STARTUP_SECONDS = 5
POLL_INTERVAL = 0.03


class Cancelled(Exception):
    """What the story was doing is no longer wanted."""


def _process_start() -> float:
    return time.monotonic() - min(max(0.0, time.time() - psutil.Process().create_time()), MAX_STARTUP_SECONDS)


@dataclass
class Progress:
    started_at: float = field(default_factory=_process_start)
    time_limit: float = field(default_factory=lambda: TIME_LIMIT)
    waiting_for: str = "the daemon to start"
    waiting_since: float = 0.0
    signal: int | None = None
    is_over: bool = False
    is_kept_open: bool = False  # a person has pressed a key, so it has no time limit
    user_took_over: bool = False  # a person has changed a session, so the story no longer knows what to expect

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
        """For the story's thread, which this ends once the show is over."""
        until = time.monotonic() + seconds
        while not self.is_over and time.monotonic() < until:
            time.sleep(POLL_INTERVAL)
        if self.is_over:
            raise Cancelled

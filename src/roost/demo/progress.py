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
LONGEST_START = 5
POLL = 0.03


class Cut(Exception):
    """What the story was doing is no longer wanted."""


def _process_start() -> float:
    return time.monotonic() - min(max(0.0, time.time() - psutil.Process().create_time()), LONGEST_START)


@dataclass
class Show:
    began: float = field(default_factory=_process_start)
    lasts: float = field(default_factory=lambda: TIME_LIMIT)
    awaited: str = "the daemon to start"
    awaited_since: float = 0.0
    signal: int | None = None
    is_over: bool = False
    stays: bool = False  # a person has pressed a key, so it has no time limit
    is_steered: bool = False  # a person has changed a session, so the story no longer knows what to expect

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.began

    @property
    def left(self) -> float:
        if self.is_over or self.signal:
            return 0
        return math.inf if self.stays else max(0.0, self.lasts - self.elapsed)

    @property
    def is_stuck(self) -> bool:
        return self.elapsed - self.awaited_since > STUCK_AFTER

    def awaits(self, what: str) -> None:
        self.awaited, self.awaited_since = what, self.elapsed

    def end_within(self, seconds: float) -> None:
        self.lasts = min(self.lasts, self.elapsed + seconds)

    def pause(self, seconds: float = POLL) -> None:
        """For the story's thread, which this ends once the show is over."""
        until = time.monotonic() + seconds
        while not self.is_over and time.monotonic() < until:
            time.sleep(POLL)
        if self.is_over:
            raise Cut

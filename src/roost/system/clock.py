"""The daemon's clock, which counts only the time that the machine is awake and is never stepped.

Every time that the core stores or compares is a reading of this clock. In a new home it starts equal to wall time. It
falls behind with each sleep, and it does not follow when the wall clock is set. The clock keeps a list of how far the
two have been apart, so that it can convert in both directions:

    to_wall      a reading, for display: the public JSON and the events table hold wall time
    from_stamp   a time that another program wrote, such as a file's mtime or a transcript's timestamp
    from_wall    a date that roost chose, such as the oldest to keep

That list is kept in a file rather than in the database. Restoring the database needs the clock and must not set it
back, and any reading can find a jump to save, even one in the middle of a transaction that is then rolled back.
"""

import bisect
import contextlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass

from roost import files

# The two clocks are read one after the other, so a difference below this many seconds is measurement error.
NOISE = 0.005
# A difference below this many seconds is drift, which corrects the current period instead of starting a new one.
SMALLEST_JUMP = 0.5
PERIODS_KEPT = 10_000
# Evidence is read soon after it is written, so its timestamp can only be from one of the latest periods.
PERIODS_SEARCHED = 50


@dataclass
class _Period:
    """A stretch of time in which the machine did not sleep and its wall clock was not set.

    It began at some moment between `start` and `noticed_at`.
    """

    start: float
    noticed_at: float
    offset: float  # wall time minus this clock's reading


class Clock:
    def __init__(self, monotonic: Callable[[], float] = time.monotonic, wall: Callable[[], float] = time.time) -> None:
        self._monotonic, self._wall = monotonic, wall
        self._reset(None)

    def resume(self, path: str, latest: float, offset: float = 0.0) -> None:
        """Continue the previous daemon's clock, which is stored at `path`.

        `latest` is that clock's last known reading. `offset` is its offset at that time, and is used if the file is
        missing.
        """
        self._reset(path, offset)
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError), open(path, "rb") as file:
            saved = json.load(file)
            first, *later = (_Period(*map(float, period)) for period in saved["periods"])
            self._base, self._periods = float(saved["base"]), [first, *later]
        self._read_at = max(latest, self._periods[-1].noticed_at)
        now, by_wall = self._base + self._monotonic(), self._wall() - self._periods[-1].offset
        # The monotonic clock restarts at a reboot, so the time since the last reading is then taken from the wall
        # clock. The same is done if the machine slept for a short part of a long time without a daemon, because
        # timestamps from that time do not show whether they are from before or after the sleep.
        if now < self._read_at or SMALLEST_JUMP < by_wall - now < now - self._read_at:
            self._base += max(by_wall, self._read_at) - now
        self.now()
        self._save()

    def now(self) -> float:
        before, wall, after = self._monotonic(), self._wall(), self._monotonic()
        now, period = self._base + after, self._periods[-1]
        jump = wall - now - period.offset
        if after - before > NOISE / 2:  # the process was not running between the readings, so they cannot be compared
            return now
        if abs(jump) >= SMALLEST_JUMP:
            self._periods = [*self._periods, _Period(self._read_at, now, wall - now)][-PERIODS_KEPT:]
            self._save()
        elif abs(jump) > NOISE:
            period.offset += jump
        self._read_at = now
        return now

    @property
    def offset(self) -> float:
        """How far wall time is ahead of this clock. It changes only with a sleep, a step or drift."""
        self.now()
        return self._periods[-1].offset

    def to_wall(self, moment: float) -> float:
        """Convert a reading to wall time.

        If the wall clock has been set back, earlier readings move back with it, so that none lies in the future.
        """
        current = self.offset
        index = bisect.bisect_left(self._periods, moment, key=lambda period: period.start)
        return moment + min(self._periods[max(index - 1, 0)].offset, current)

    def from_stamp(self, stamp: float) -> float:
        """Convert a timestamp that another program wrote to a reading, which is never in the future.

        If the wall clock has shown that time more than once, the latest occurrence is used.
        """
        now, later = self.now(), None
        periods = self._periods[-PERIODS_SEARCHED:]
        for period in reversed(periods):
            moment = stamp - period.offset
            if (moment >= period.start or period is periods[0]) and moment <= now + SMALLEST_JUMP:
                if later and later.start < moment < later.noticed_at:
                    later.start = moment  # the jump came after this was written
                return min(moment, now)
            later = period
        return now

    def from_wall(self, wall: float) -> float:
        """The inverse of `to_wall`. A time that the machine slept through gives the moment when it fell asleep."""
        end = self.now()
        for period in reversed(self._periods[1:]):
            if wall - period.offset >= period.start:
                return min(wall - period.offset, end)
            end = period.start
        return min(wall - self._periods[0].offset, end)

    def restore_file(self) -> None:
        if self._path and not os.path.exists(self._path):
            self._save()

    def _reset(self, path: str | None, offset: float = 0.0) -> None:
        self._path, self._read_at = path, 0.0
        self._base = self._wall() - offset - self._monotonic()
        self._periods = [_Period(0.0, 0.0, offset)]

    def _save(self) -> None:
        """Store the clock. A failure is harmless, since the next daemon detects the same jump again."""
        if self._path:
            saved = {"base": self._base, "periods": list(map(astuple, self._periods))}
            with contextlib.suppress(OSError):
                files.write(self._path, json.dumps(saved).encode(), durable=True)


clock = Clock()

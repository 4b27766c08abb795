"""Deadlines and retry delays, computed without reading a clock."""

from dataclasses import dataclass


class Timer:
    """Tests deadlines against `now`, and remembers in `next` the earliest one that has not passed."""

    def __init__(self, now: float, next: float | None = None) -> None:
        self.now = now
        self.next = next

    def passed(self, moment: float) -> bool:
        if moment <= self.now:
            return True
        self.next = moment if self.next is None else min(self.next, moment)
        return False


@dataclass(frozen=True)
class Backoff:
    """Delays between attempts, which double after each failure up to a limit."""

    first: float
    longest: float

    def delay(self, failures: int) -> float:
        """The seconds to wait after this many failures in a row, counted from 1."""
        return min(self.first * 2.0 ** min(failures - 1, 60), self.longest)

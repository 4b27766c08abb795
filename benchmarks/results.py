"""The kinds of result that a benchmark yields, each of which prints as a row of the table."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_ROW = "{:<44}{:>12}{:>12}{:>6}   {}"
HEADER = _ROW.format("", "median", "p95", "n", "target")


@dataclass(frozen=True)
class Heading:
    text: str
    is_missed = False

    def row(self):
        return f"\n{self.text}"


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    samples: Sequence[float]
    median_at_most: float = math.inf
    p95_at_most: float = math.inf

    @property
    def median(self):
        return statistics.median(self.samples)

    @property
    def p95(self):
        """The 95th percentile by nearest rank, so it is always a value that was measured."""
        return sorted(self.samples)[math.ceil(0.95 * len(self.samples)) - 1]

    @property
    def is_missed(self):
        return self.median > self.median_at_most or self.p95 > self.p95_at_most

    def row(self):
        limits = {"median": self.median_at_most, "p95": self.p95_at_most}
        target = ", ".join(f"{of} <= {limit} {self.unit}" for of, limit in limits.items() if limit < math.inf)
        values = (f"{value:.{2 if abs(value) < 10 else 1}f} {self.unit}" for value in (self.median, self.p95))
        return _ROW.format(self.name, *values, len(self.samples), target + _missed_label(self)).rstrip()


@dataclass(frozen=True)
class Tally:
    """A count out of `total`, with a target. `culprits` identifies the unwanted cases."""

    name: str
    count: int
    total: int
    target: int
    culprits: Sequence[int] = ()
    is_upper_bound: bool = False

    @property
    def is_missed(self):
        return self.count > self.target if self.is_upper_bound else self.count != self.target

    def row(self):
        named = f": {list(self.culprits)}" if self.culprits else ""
        return _ROW.format(self.name, self.count, "", self.total, f"{self.target}{_missed_label(self)}{named}")


def milliseconds(start, end):
    return (end - start) * 1000


def _missed_label(result):
    return "  MISSED" if result.is_missed else ""

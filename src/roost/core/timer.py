"""Asking whether a moment has come, while noting the next one that will."""


class Timer:
    """Rules test their deadlines through this, so the earliest that has not passed is never forgotten."""

    def __init__(self, now: float, next: float | None = None) -> None:
        self.now = now
        self.next = next

    def passed(self, moment: float) -> bool:
        if moment <= self.now:
            return True
        self.next = moment if self.next is None else min(self.next, moment)
        return False

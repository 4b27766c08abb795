"""Keeps a key from acting on an ask or a session that the person has not had time to see."""

import math
from collections.abc import Callable

# Longer than it takes to notice a change and hold back a key, and than the delay before a held key repeats.
TIME_TO_NOTICE = 0.7


class Guard:
    def __init__(self, clock: Callable[[], float], once_drawn: Callable[[Callable[[], None]], object]) -> None:
        self._clock, self._once_drawn = clock, once_drawn
        self._target: object = None
        self._undrawn = 0
        self._since = -math.inf

    @property
    def is_open(self) -> bool:
        return not self._undrawn and self._clock() - self._since >= TIME_TO_NOTICE

    def aim(self, target: object) -> None:
        """Say what a key would now act on. Its time counts from when it is drawn, however late that is."""
        if target != self._target:
            self._target = target
            self._undrawn += 1
            self._once_drawn(self._drawn)

    def disturb(self) -> None:
        """The person's eyes or hands were elsewhere."""
        self._since = self._clock()

    def admits(self) -> bool:
        """A refusal starts the wait again, so a key that is held down never gets through."""
        if not (is_open := self.is_open):
            self.disturb()
        return is_open

    def _drawn(self) -> None:
        self._undrawn -= 1
        self.disturb()

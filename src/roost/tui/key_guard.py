"""Keeps a key from acting on an ask or a session that the person has not had time to see."""

import math
from collections.abc import Callable

# Longer than it takes to notice a change and hold back a key, and than the delay before a held key repeats.
REACTION_TIME = 0.7


class KeyGuard:
    def __init__(self, clock: Callable[[], float], after_draw: Callable[[Callable[[], None]], object]) -> None:
        self._clock, self._after_draw = clock, after_draw
        self._target: object = None
        self._pending_draws = 0
        self._since = -math.inf

    @property
    def is_open(self) -> bool:
        return not self._pending_draws and self._clock() - self._since >= REACTION_TIME

    def set_target(self, target: object) -> None:
        """Say what a key would now act on. Its time counts from when it is drawn, however late that is."""
        if target != self._target:
            self._target = target
            self._pending_draws += 1
            self._after_draw(self._on_drawn)

    def restart_delay(self) -> None:
        """The person's eyes or hands were elsewhere."""
        self._since = self._clock()

    def allows_key(self) -> bool:
        """A refusal starts the wait again, so a key that is held down never gets through."""
        if not (is_open := self.is_open):
            self.restart_delay()
        return is_open

    def _on_drawn(self) -> None:
        self._pending_draws -= 1
        self.restart_delay()

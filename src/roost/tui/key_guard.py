"""Ignores keys for a moment after the board changes, so that none acts on something that the user has not seen."""

import math
from collections.abc import Callable

# Longer than a user needs to notice a change and not press a key, and longer than a keyboard's auto-repeat delay.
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
        """Set what a key would act on. If that has changed, the delay starts once it has been drawn."""
        if target != self._target:
            self._target = target
            self._pending_draws += 1
            self._after_draw(self._on_drawn)

    def restart_delay(self) -> None:
        """Start the delay again, because the user's attention was elsewhere."""
        self._since = self._clock()

    def allows_key(self) -> bool:
        """Return whether a key may act now. A refusal restarts the delay, so a held-down key never gets through."""
        if not (is_open := self.is_open):
            self.restart_delay()
        return is_open

    def _on_drawn(self) -> None:
        self._pending_draws -= 1
        self.restart_delay()

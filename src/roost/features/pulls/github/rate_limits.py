"""Tracks GitHub's two kinds of rate limit: the hourly quota of points, and the secondary limits on bursts."""

import math
from collections.abc import Mapping

from roost.core.timing import Backoff
from roost.features.pulls.github.api import RateLimited

# When GitHub gives no time to retry, it asks clients to wait at least a minute, and longer after each refusal.
PAUSES = Backoff(first=60.0, longest=3600.0)
# Without a minimum, a local clock that is ahead of GitHub's would retry immediately.
SHORTEST_PAUSE = 1.0


class RateLimit:
    """Whether one account must currently pause its requests to one API."""

    def __init__(self) -> None:
        self._since = self._until = 0.0
        self._refusals = 0

    def require(self, now: float) -> None:
        """Raise while paused. If the clock is set back, the pause ends, and GitHub's next response renews it."""
        if self._since <= now < self._until:
            hint = "roost retries when it resets. Raise `github.poll_seconds` to make fewer requests."
            raise RateLimited("rate_limited", "GitHub's rate limit has been reached", hint, self._until)

    def note(self, headers: Mapping[str, str], was_limited: bool, now: float) -> None:
        """Update the pause from a response's headers. Raise if the request was refused because of a limit."""
        retry_after, reset = _number(headers, "retry-after"), _number(headers, "x-ratelimit-reset")
        if was_limited and retry_after is not None:
            self._pause(retry_after, now)
        elif _number(headers, "x-ratelimit-remaining") == 0 and reset is not None:
            self._pause(reset - now, now)
        elif was_limited:
            self._refusals += 1
            self._pause(PAUSES.delay(self._refusals), now)
        if was_limited:
            self.require(now)
        self._refusals = 0

    def _pause(self, seconds: float, now: float) -> None:
        self._since, self._until = now, now + min(max(seconds, SHORTEST_PAUSE), PAUSES.longest)


def _number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        number = float(headers.get(name, ""))
    except ValueError:
        return None
    return number if math.isfinite(number) else None

"""GitHub's two kinds of rate limit: the points of an hour, and the secondary limits on bursts."""

import math
from collections.abc import Mapping

from roost.github.api import GitHubError

# GitHub asks for at least a minute when it names no time, and for longer each time after.
FIRST_PAUSE = 60.0
LONGEST_PAUSE = 3600.0
# A clock that runs ahead of GitHub's would otherwise ask again at once.
SHORTEST_PAUSE = 1.0


class RateLimit:
    """What one account may still ask of one API."""

    def __init__(self) -> None:
        self._since = self._until = 0.0
        self._next_pause = FIRST_PAUSE

    def require(self, now: float) -> None:
        """If the clock is set back, the pause ends, and GitHub says again how long it is."""
        if self._since <= now < self._until:
            hint = "roost waits until it is lifted. A larger `github.poll_seconds` spends less."
            raise GitHubError("rate_limited", "GitHub's rate limit has been reached", hint, self._until)

    def note(self, headers: Mapping[str, str], was_limited: bool, now: float) -> None:
        """Take in a response. Raises if it was a refusal."""
        retry_after, reset = _number(headers, "retry-after"), _number(headers, "x-ratelimit-reset")
        if was_limited and retry_after is not None:
            self._pause(retry_after, now)
        elif _number(headers, "x-ratelimit-remaining") == 0 and reset is not None:
            self._pause(reset - now, now)
        elif was_limited:
            self._pause(self._next_pause, now)
            self._next_pause *= 2
        if was_limited:
            self.require(now)
        self._next_pause = FIRST_PAUSE

    def _pause(self, seconds: float, now: float) -> None:
        self._since, self._until = now, now + min(max(seconds, SHORTEST_PAUSE), LONGEST_PAUSE)


def _number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        number = float(headers.get(name, ""))
    except ValueError:
        return None
    return number if math.isfinite(number) else None

"""Slack's rate limits, and the back-off after failed calls. The caller passes in the time."""

from collections import defaultdict, deque

from roost.core.timing import Backoff

POST, EDIT, STATUS_EDIT = "chat.postMessage", "chat.update", "status edit"
MINUTE = 60.0
# Slack's limits for the whole workspace. Status edits get only part of the edit limit, so that asks can be updated.
_CALLS_PER_MINUTE = {
    "conversations.create": 20,
    "conversations.archive": 20,
    "chat.postEphemeral": 100,
    POST: 300,
    STATUS_EDIT: 30,
}
_DEFAULT_CALLS_PER_MINUTE = 50
_SECONDS_BETWEEN_CALLS = {POST: 1.0, STATUS_EDIT: 2.0}
RETRIES = Backoff(first=0.5, longest=30.0)


class RateLimiter:
    def __init__(self, started_at: float | None = None) -> None:
        self._started_at = started_at  # the previous daemon may have posted just before this
        self._recent: defaultdict[str, deque[float]] = defaultdict(deque)
        self._last: dict[tuple[str, str], float] = {}
        self._limited_until: dict[str, float] = {}
        self._retries: dict[tuple[str, str], tuple[int, float]] = {}  # failures in a row, and when to try again

    def ready_at(self, method: str, channel: str) -> float:
        """Returns the earliest time at which this call may be made."""
        recent = self._recent[method]
        last = self._last.get((method, channel), self._started_at if method == POST else None)
        return max(
            recent[0] + MINUTE if len(recent) >= _CALLS_PER_MINUTE.get(method, _DEFAULT_CALLS_PER_MINUTE) else 0.0,
            0.0 if last is None else last + _SECONDS_BETWEEN_CALLS[method],
            self._limited_until.get(method, 0.0),
            self._retries.get((method, channel), (0, 0.0))[1],
        )

    def record_call(self, method: str, channel: str, now: float) -> None:
        """Count a call. `now` is when its reply arrived, since Slack may have received the request as late as that."""
        self._recent[method].append(now)
        if len(self._recent[method]) > _CALLS_PER_MINUTE.get(method, _DEFAULT_CALLS_PER_MINUTE):
            self._recent[method].popleft()
        if method in _SECONDS_BETWEEN_CALLS:
            self._last[method, channel] = now

    def block(self, method: str, until: float) -> None:
        self._limited_until[method] = until

    def record_failure(self, method: str, channel: str, now: float) -> None:
        """Back off for this method in this channel only, so that other channels are not delayed."""
        failures = self._retries.get((method, channel), (0, 0.0))[0] + 1
        self._retries[method, channel] = failures, now + RETRIES.delay(failures)

    def record_success(self, method: str, channel: str) -> None:
        self._retries.pop((method, channel), None)

    def retry_now(self) -> None:
        self._retries.clear()

"""The bridge's current problems, for `roost doctor`. A problem that keeps recurring is logged only once."""

import logging
import time

from roost.errors import RoostError

log = logging.getLogger("roost.slack")
# A problem is logged again only after it has not occurred for this many seconds.
LOG_REPEAT_INTERVAL = 600.0


class CurrentProblems:
    def __init__(self) -> None:
        self.current: dict[str, RoostError] = {}  # by subject, such as a token, a method or a link's id
        self._seen_at: dict[str, float] = {}

    def report(self, subject: str, problem: RoostError, cause: Exception | None = None) -> None:
        now = time.monotonic()
        self._seen_at = {message: at for message, at in self._seen_at.items() if now - at < LOG_REPEAT_INTERVAL}
        if problem.message not in self._seen_at:
            log.warning("%s. %s", problem.message, problem.hint, exc_info=cause)
        self.current[subject], self._seen_at[problem.message] = problem, now

    def clear(self, *subjects: str) -> None:
        for subject in subjects:
            self.current.pop(subject, None)

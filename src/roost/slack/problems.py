"""What is wrong just now, for `doctor`. However often a problem is met, the log has it once."""

import logging
import time

from roost.errors import RoostError

log = logging.getLogger("roost.slack")
# One that comes and goes is not logged again within this time.
LOG_REPEAT_INTERVAL = 600.0


class CurrentProblems:
    def __init__(self) -> None:
        self.current: dict[str, RoostError] = {}  # by what each is about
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

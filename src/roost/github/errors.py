"""How a call to GitHub fails."""

from roost.core.pulls.tracking import Trouble
from roost.errors import RoostError


class GitHubError(RoostError):
    def __init__(self, code: str, message: str, hint: str = "", retry_at: float | None = None) -> None:
        super().__init__(code, message, hint)
        self.trouble = Trouble(code, message, hint, retry_at)

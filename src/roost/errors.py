"""The one error type that crosses the API."""

# A cause may quote what it refuses, which may be megabytes.
_LONGEST = 10_000

SEE_THE_SCHEMA = "See /v1/openapi.json."  # the command line names its own help instead


class RoostError(Exception):
    """A refusal or failure: a stable `code`, the cause in `message` and the next step in `hint`."""

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        if len(message) > _LONGEST:
            message = f"{message[: _LONGEST // 2]}…{message[-_LONGEST // 2 :]}"
        super().__init__(message)
        self.code, self.message, self.hint = code, message, hint

    @property
    def words(self) -> str:
        return f"[{self.code}] {self.message}. {self.hint}".strip()

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


def bug(error: BaseException) -> RoostError:
    """What a caller is told of an exception that nothing expected."""
    return RoostError("internal", f"roost has a bug: {error!r}", "daemon.log in its home has the details.")

"""The errors that cross the API. Callers tell them apart by `code`, and the class gives the HTTP status."""

# A message may quote the input that it refuses, which may be megabytes long.
_MAX_MESSAGE_LENGTH = 10_000

SEE_THE_SCHEMA = "See /v1/openapi.json."  # the command line replaces this hint with its own help


class RoostError(Exception):
    """A refusal or failure: a stable `code`, the cause in `message` and the next step in `hint`.

    Raise this class itself when the request conflicts with the present state, and otherwise one of those below.
    `status` is only for passing on another error, such as one from a host.
    """

    status = 409

    def __init__(self, code: str, message: str, hint: str = "", *, status: int | None = None) -> None:
        if len(message) > _MAX_MESSAGE_LENGTH:
            message = f"{message[: _MAX_MESSAGE_LENGTH // 2]}…{message[-_MAX_MESSAGE_LENGTH // 2 :]}"
        super().__init__(message)
        self.code, self.message, self.hint, self.status = code, message, hint, status or self.status

    @property
    def words(self) -> str:
        """The whole error as text, for logs and for the replies of MCP tools."""
        return f"[{self.code}] {self.message}. {self.hint}".strip()

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


class Unauthorized(RoostError):
    status = 401


class Forbidden(RoostError):
    status = 403


class NotFound(RoostError):
    status = 404


class TimedOut(RoostError):
    status = 408


class TooLarge(RoostError):
    status = 413


class BadInput(RoostError):
    status = 422


class OverLimit(RoostError):
    status = 429


class InternalError(RoostError):
    status = 500


class BadGateway(RoostError):
    """GitHub or another host has failed."""

    status = 502


class Unavailable(RoostError):
    """tmux or the database has failed."""

    status = 503


def bug(error: BaseException) -> RoostError:
    """Return the error that a caller gets for an unexpected exception."""
    return InternalError("internal", f"roost has a bug: {error!r}", "daemon.log in its home has the details.")

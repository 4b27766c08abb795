"""The JSON of the daemon, its web board and its service."""

from typing_extensions import TypedDict


class Daemon(TypedDict):
    running: bool
    pid: int | None
    version: str | None
    home: str
    started_at: float | None


class Web(TypedDict):
    """The web board. While it is off, all of these are null."""

    url: str | None
    token: str | None
    one_time_url: str | None


class Service(TypedDict):
    manager: str  # systemd or launchd
    path: str
    installed: bool
    next: str | None  # the shell command that makes the service manager apply the change

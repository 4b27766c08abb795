"""The JSON of the daemon's service."""

from typing import TypedDict


class Service(TypedDict):
    manager: str  # systemd or launchd
    path: str
    installed: bool
    next: str | None  # the shell command that tells the manager

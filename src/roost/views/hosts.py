"""The JSON of another machine."""

from typing_extensions import TypedDict

from roost.views.common import Error


class Host(TypedDict):
    name: str
    destination: str
    options: list[str]
    connected: bool
    last_contact: float
    version: str | None  # of its roost
    sessions: int
    problem: Error | None

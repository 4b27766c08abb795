"""The JSON of a search's results."""

from typing_extensions import TypedDict

from roost.views.common import Name


class Hit(TypedDict):
    """A turn that has all the words."""

    session: Name
    turn: int
    snippet: str  # one line of plain text, around one of the words
    at: float  # when the turn began
    archived: bool

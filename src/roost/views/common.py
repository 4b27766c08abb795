"""The fields by which a caller can ask for something again.

When the JSON comes from another host, these fields and no others get `HOST/` in front (see `hosts/reading.py`).
"""

from typing import Annotated

from typing_extensions import TypedDict

REFERENCE = object()
Name = Annotated[str, REFERENCE]  # of a session or a team
Id = Annotated[str, REFERENCE]  # of an ask or a message


class Error(TypedDict):
    code: str
    message: str
    hint: str


class Failure(TypedDict):
    error: Error

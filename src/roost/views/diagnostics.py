"""The JSON in which roost explains a state, checks itself and lists its agents."""

from typing import NotRequired

from typing_extensions import TypedDict

from roost.core.status import State
from roost.views.common import Name


class SourceWord(TypedDict):
    source: str
    said: str | None
    age: float | None
    problem: str | None


class Explanation(TypedDict):
    name: Name
    state: State
    reason: str | None
    rule: str
    obstacle: str | None
    keys: list[str]  # what roost cannot do with the person's key bindings, and what to change
    sources: list[SourceWord]


class Check(TypedDict):
    name: str
    ok: bool
    detail: str
    hint: str
    off: NotRequired[bool]  # true for something that is not set up; that is no fault, so `ok` is true too


class Agent(TypedDict):
    name: str
    path: str | None
    version: str | None
    tested_version: str | None
    can: list[str]
    problem: str | None


class Verdict(TypedDict):
    """What an agent's rules make of a title and a screen."""

    state: State
    reason: str | None
    accepts_input: bool
    rules: list[str]  # those of its description that matched
    read: dict[str, str]  # what was taken from the screen, such as `draft` and `answer`

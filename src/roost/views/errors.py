"""The JSON of a refusal or a failure."""

from typing_extensions import TypedDict


class Error(TypedDict):
    code: str
    message: str
    hint: str


class Failure(TypedDict):
    error: Error

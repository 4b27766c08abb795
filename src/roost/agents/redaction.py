"""Stand-ins for private text."""

from collections.abc import Callable

from roost.agents import json_fields
from roost.core import styled_text
from roost.core.signals import Json
from roost.core.text import fingerprint


def redacted_screen(data: Json, obscure: Callable[[styled_text.Line], styled_text.Line]) -> Json:
    if (capture := json_fields.text(data, "text")) is None:
        return data
    return data | {"text": "\n".join(styled_text.rendered(obscure(line)) for line in styled_text.lines(capture))}


def obscured(text: str) -> str:
    """An `x` for each letter and digit, so that the layout stays."""
    return "".join("x" if char.isalnum() else char for char in text)


class Mask:
    """Texts that were equal stay equal, so a prompt can still be tied to its message or schedule."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def text(self, text: str) -> str:
        return self._placeholder(fingerprint(text)) if text else text

    def fingerprint(self, mark: str) -> str:
        return fingerprint(self._placeholder(mark))

    def all_but(self, data: Json, kept: frozenset[str]) -> Json:
        """Only the strings under the kept keys, at any depth, are left as they were."""
        return {
            key: value if key in kept and isinstance(value, str) else self._masked(value, kept)
            for key, value in data.items()
        }

    def all_of(self, value: object) -> object:
        return self._masked(value, frozenset())

    def _masked(self, value: object, kept: frozenset[str]) -> object:
        if isinstance(value, dict):
            return self.all_but(value, kept)
        if isinstance(value, list):
            return [self._masked(inner, kept) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def _placeholder(self, mark: str) -> str:
        return f"[text {self._numbers.setdefault(mark, len(self._numbers) + 1)}]"

"""Replaces private text with placeholders, for traces that can be shared."""

import re
from collections.abc import Callable, Iterable

from roost.agents import json_fields
from roost.core import styled_text
from roost.core.signals import Json
from roost.core.text import fingerprint


def redacted_screen(data: Json, redact_line: Callable[[str], str]) -> Json:
    """Redact the text of each line of a screen capture, and keep its styles. A line must keep its length."""
    if (capture := json_fields.text(data, "text")) is None:
        return data
    lines = (styled_text.Line(redact_line(line.text), line.styles) for line in styled_text.lines(capture))
    return data | {"text": "\n".join(map(styled_text.rendered, lines))}


def obscured(text: str, keeping: Iterable[re.Match[str] | None] = ()) -> str:
    """Replace each letter and digit with an `x`, so that the layout stays, except within the matches in `keeping`."""
    chars = ["x" if char.isalnum() else char for char in text]
    for found in filter(None, keeping):
        chars[found.start() : found.end()] = found[0]
    return "".join(chars)


class Mask:
    """Replaces texts with numbered placeholders. Equal texts get the same one, so they still match each other."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def text(self, text: str) -> str:
        return self._placeholder(fingerprint(text)) if text else text

    def fingerprint(self, mark: str) -> str:
        return fingerprint(self._placeholder(mark))

    def all_but(self, data: Json, kept: frozenset[str]) -> Json:
        """Replace every string at any depth, except those directly under one of the kept keys."""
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

"""Stand-ins for private text."""

from collections.abc import Callable

from roost.agents import shapes
from roost.core import styled
from roost.core.signals import Json
from roost.core.text import fingerprint


def redacted_screen(data: Json, blotted: Callable[[styled.Line], styled.Line]) -> Json:
    if (capture := shapes.text(data, "text")) is None:
        return data
    return data | {"text": "\n".join(styled.rendered(blotted(line)) for line in styled.lines(capture))}


class Mask:
    """Texts that were equal stay equal, so a prompt can still be tied to its message or schedule."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def text(self, text: str) -> str:
        return self._stand_in(fingerprint(text)) if text else text

    def fingerprint(self, mark: str) -> str:
        return fingerprint(self._stand_in(mark))

    def all_but(self, value: object, kept: frozenset[str]) -> object:
        """JSON in which only the strings under the kept keys are left as they were."""
        if isinstance(value, dict):
            return {
                key: inner if key in kept and isinstance(inner, str) else self.all_but(inner, kept)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [self.all_but(inner, kept) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def _stand_in(self, mark: str) -> str:
        return f"[text {self._numbers.setdefault(mark, len(self._numbers) + 1)}]"

"""The user's regular expressions. They run in RE2, in linear time, since `re` could stall the daemon for hours."""

from dataclasses import dataclass

import re2

from roost.core.text import encodable

# Matching time is proportional to the text's length times the pattern's size, so both are limited.
LONGEST_TEXT = 20_000
LARGEST_PATTERN = 3_000
_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_UNSUPPORTED = ("(?=", "(?!", "(?<=", "(?<!", *(f"\\{digit}" for digit in range(1, 10)))


@dataclass(frozen=True)
class Match:
    text: str  # the whole text that was searched
    start: int
    end: int
    spans: dict[str, tuple[int, int]]  # of the named groups that took part

    def __getitem__(self, group: str) -> str:
        start, end = self.spans.get(group, (0, 0))
        return self.text[start:end]


class Pattern:
    """A pattern in which `^` and `$` are the ends of a line. Of several matches, the one that begins last is used."""

    def __init__(self, source: str, within: int | None = None) -> None:
        """Compile it, or raise `ValueError` with the cause. With `within`, a match must end in that many last lines."""
        ending = "" if within is None else rf"[^\n]*(?:\n[^\n]*){{0,{within - 1}}}\z"
        try:
            alone = re2.compile(source, _OPTIONS)
            self._compiled = re2.compile(rf"(?m)\A(?s:.*)({source}){ending}", _OPTIONS)
        except re2.error as error:
            raise ValueError(_cause(error.args[0])) from None
        self.size: int = alone.programsize
        self.groups: dict[str, int] = self._compiled.groupindex
        if twice := [name for name in self.groups if source.count(f"<{name}>") > 1]:
            raise ValueError(f"there are two groups called `{twice[0]}`")
        if self.size > LARGEST_PATTERN:
            raise ValueError("the pattern is too large: write + or * in place of counts such as {500}")

    def search(self, text: str) -> Match | None:
        text = encodable(text[-LONGEST_TEXT:])
        if (found := self._compiled.match(text)) is None:
            return None
        spans = {name: found.span(number) for name, number in self.groups.items() if found.start(number) >= 0}
        return Match(text, found.start(1), found.end(1), spans)


def _cause(said: bytes | str) -> str:
    cause = said.decode(errors="replace") if isinstance(said, bytes) else said
    if cause.partition(": ")[2].startswith(_UNSUPPORTED):
        return f"{cause} (look-around and back-references are not supported)"
    return cause

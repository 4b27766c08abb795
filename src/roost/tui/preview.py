"""The preview of an agent's screen, rewrapped to the board's size. All escape sequences but colours are removed."""

import re

from rich.ansi import AnsiDecoder
from rich.text import Text

from roost.core.text import COLOUR, escape_controls
from roost.tui.canvas import Canvas, wrap_line

_HYPERLINKS_AND_EXTRAS = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]|\x1b\[[0-9;]*:[0-9;:]*m")
_RULE = re.compile(r"([─━═╌┄▔▁-])\1{7,}|  {7,}")
_INDENT = re.compile(r"\W*")


def fit_screen(capture: str, width: int, height: int) -> list[Text]:
    """Rewrap a captured screen, collapse runs of blank rows, and return the last rows that fit."""
    decoder, rows = AnsiDecoder(), list[Text]()
    for raw in _HYPERLINKS_AND_EXTRAS.sub("", capture).split("\n"):
        line = decoder.decode_line(_escape_all_but_colours(raw))
        line.rstrip()
        if line or (rows and rows[-1]):
            indent = _INDENT.match(line.plain)
            rows += wrap_line(_shorten_rules(line, width), width, hang=min(indent.end(), 8) if indent else 0)
    if rows and not rows[-1]:
        rows.pop()
    return rows[-height:] if height else []


def _escape_all_but_colours(line: str) -> str:
    colours = [*COLOUR.findall(line), ""]
    return "".join(
        escape_controls(text).expandtabs() + colour for text, colour in zip(COLOUR.split(line), colours, strict=True)
    )


def _shorten_rules(line: Text, width: int) -> Text:
    """Shorten the longest horizontal rule or run of spaces, so that a wide line need not wrap."""
    if run := max(_RULE.finditer(line.plain), key=lambda run: len(run[0]), default=None):
        excess = min(line.cell_len - width, len(run[0]) - 2)
        if excess > 0:
            return line[: run.end() - excess] + line[run.end() :]
    return line


class Preview(Canvas):
    _capture = ""

    def show(self, capture: str) -> None:
        if capture != self._capture:
            self._capture = capture
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        return fit_screen(self._capture, width, height)

"""A captured screen as lines whose characters are known to be dim or in reverse video."""

import re
from dataclasses import dataclass

PLAIN, DIM, REVERSE = " ", "d", "r"
_ESCAPE = re.compile(r"\x1b\[([0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_EXTENDED_COLOUR = re.compile(r"(?<![0-9])[345]8;(?:5;\d+|2;\d+;\d+;\d+)")
_CODES = {PLAIN: "\x1b[0m", DIM: "\x1b[0;2m", REVERSE: "\x1b[0;7m"}


@dataclass(frozen=True)
class Line:
    text: str
    styles: str  # one of PLAIN, DIM and REVERSE for each character


def lines(capture: str) -> list[Line]:
    text, styles, dim, reverse = [], [], False, False
    for index, part in enumerate(_ESCAPE.split(capture)):
        if index % 2 == 0:
            text.append(part)
            styles.append(re.sub(r"[^\n]", REVERSE if reverse else DIM if dim else PLAIN, part))
        elif part is not None:
            for code in _EXTENDED_COLOUR.sub("39", part).split(";"):
                dim = code == "2" or (dim and code not in ("", "0", "22"))
                reverse = code == "7" or (reverse and code not in ("", "0", "27"))
    return list(map(Line, "".join(text).split("\n"), "".join(styles).split("\n")))


def plain(capture: str) -> str:
    return "\n".join(line.rstrip(" ") for line in _ESCAPE.sub("", capture).split("\n")).rstrip("\n")


def rendered(line: Line) -> str:
    """The inverse of `lines`, for one line."""
    runs = re.finditer(r"(.)\1*", line.styles)
    styled = "".join(_CODES[run[1]] + line.text[run.start() : run.end()] for run in runs)
    return line.text if not line.styles.strip() else styled + _CODES[PLAIN]

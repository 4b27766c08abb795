"""Durations and files, as people really write and save them."""

import codecs
import re

_DURATION = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|h|d)?\s*", re.IGNORECASE | re.ASCII)
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def seconds(text: str) -> float:
    """Read `90`, `90s`, `45m`, `2h` or `1h30m`."""
    parts = _DURATION.findall(text)
    if not parts or _DURATION.sub("", text).strip() or not all(unit for _, unit in parts[:-1]):
        raise ValueError(f"{text!r} is not a duration such as 90, 90s, 45m or 2h")
    return sum(float(number) * _UNITS[unit.lower() or "s"] for number, unit in parts)


def decoded(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark, with LF line ends. Raises UnicodeDecodeError."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    return data.decode(encoding or _unmarked(data)).replace("\r\n", "\n").replace("\r", "\n")


def toml_fault(text: str, error: ValueError) -> tuple[int, str]:
    """The line and the cause. The character is named, since a no-break space looks like any other."""
    cause, _, place = str(error).rpartition(" (at ")
    lines = text.rstrip("\n").split("\n")
    if not (numbers := re.findall(r"\d+", place)):
        return len(lines), cause or place
    line, column = map(int, numbers)
    found = "".join(lines[line - 1 : line])[column - 1 : column]
    return line, f"{cause}, at {found!r}" if found else cause


def _unmarked(data: bytes) -> str:
    """UTF-16 gives itself away by a zero in every other byte of its Latin text, spaces and line ends."""
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if len(data) % 2 == 0 and abs(even - odd) * 4 > len(data):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8-sig"

"""Claude Code's dialogs and menus, read from the rows below the last rule on its screen."""

import re

from roost.core.requests import AskKind
from roost.core.signals import Dialog

KEY_HINT = re.compile(r"(?i)\b(enter|esc|tab|ctrl|alt|opt|meta|cmd|shift)\b\S* to \w+")
_CURSOR = re.compile(r" *❯ (?=\S)")
_NUMBER = re.compile(r"\d+\. +")
_KINDS: dict[AskKind, re.Pattern[str]] = {
    "trust": re.compile(
        r"\A(Permission Required: )?"
        r"(Trust this (folder|repository)\?|Do you trust the files in this folder\?|Accessing workspace)"
    ),
    "plan": re.compile(r"\AReady to code\?"),
    "form": re.compile(r"\AMCP server .* requests your input"),
    "question": re.compile(r"Type something else"),
    "permission": re.compile(r"(?m)^Do you want to (proceed|create|make|overwrite|allow)"),
}
# The words that the rules look for at the start of a row, which a redacted trace keeps.
ROW_STARTS = (*_KINDS.values(), _NUMBER)


def read(panel: list[str]) -> Dialog | None:
    at = next((index for index in reversed(range(len(panel))) if _CURSOR.match(panel[index])), None)
    if at is None and not any(KEY_HINT.search(text) for text in panel[-3:]):
        return None
    rows = [] if at is None else _option_rows(panel, at)
    options = tuple(_NUMBER.sub("", panel[row].strip(" ❯"), count=1).split("  ")[0] for row in rows)
    above = [text.strip() for text in panel[: rows[0] if rows else -1] if text.strip(" ╌─")]
    whole = "\n".join(text.strip() for text in panel)
    title = above[0].split("  ")[0] if above else ""
    return Dialog(kind_of(whole), title, "\n".join(above[1:]), options, rows.index(at) if at in rows else None)


def kind_of(whole: str) -> AskKind:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(whole)), "dialog")


def _option_rows(panel: list[str], at: int) -> list[int]:
    """The rows that line up with the one under the cursor. Those indented further continue an option."""
    column = len(panel[at]) - len(panel[at].lstrip(" ❯"))
    numbered = _NUMBER.match(panel[at], column) is not None
    rows = [at]
    for direction in (range(at - 1, -1, -1), range(at + 1, len(panel))):
        for row in direction:
            indent = len(panel[row]) - len(panel[row].lstrip(" "))
            if indent < column or (indent == column and numbered and not _NUMBER.match(panel[row], column)):
                break
            if indent == column:
                rows.append(row)
    return sorted(rows)

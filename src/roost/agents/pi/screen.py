"""Reading Pi's screen: its trust dialog, other extensions' dialogs, and all else when the extension is out.

The editor, or a dialog in its place, lies between the last two rules that start in the first column. Answers
are indented, so one that draws a rule is not mistaken for it.
"""

import re

from roost.core import styled
from roost.core.signals import Dialog, Screen

WORDS = frozenset({"Retrying", "Trust", "project", "folder", "escape", "Escape", "cancel", "more"})
_SPINNER = re.compile("[\u2801-\u28ff] ")
_CANCEL = re.compile(r"[Ee]scape\S* (\w+ )?cancel")
_TRUST = "Trust project folder?"
_CURSOR = " → "


def read(capture: str) -> Screen:
    lines = styled.plain(capture).split("\n")
    rules = [index for index, line in enumerate(lines) if line.startswith("──")]
    if len(rules) < 2:
        return Screen("unrecognised")
    top, panel = lines[rules[-2]], [line for line in lines[rules[-2] + 1 : rules[-1]] if line]
    if panel and _CANCEL.search(panel[-1]):
        return Screen("dialog", dialog=_dialog(panel[:-1]))
    busy = _SPINNER.search(top) is not None
    return Screen("composer", "\n".join(panel).strip(), "more" in top, busy, retrying=busy and "Retrying" in top)


def _dialog(panel: list[str]) -> Dialog:
    first = next((row for row, line in enumerate(panel) if line.startswith((_CURSOR, "   "))), len(panel))
    rows = panel[first:]
    cursor = next((row for row, line in enumerate(rows) if line.startswith(_CURSOR)), None)
    title, *body = [line.strip() for line in (panel if cursor is None else panel[:first])] or [""]
    options = () if cursor is None else tuple(line.removeprefix(_CURSOR).strip() for line in rows)
    return Dialog("trust" if title == _TRUST else "dialog", title, "\n".join(body), options, cursor)

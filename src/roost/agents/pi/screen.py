"""Reads Pi's screen: its trust dialog, other extensions' dialogs, and everything when the extension is not working.

The editor, or a dialog in its place, lies between the last two rules that start in the first column. Answers are
indented, so a rule in an answer is not mistaken for one of those.
"""

import re
from dataclasses import replace

from roost.agents import menus
from roost.core import styled_text
from roost.core.signals import Dialog, Screen

WORDS = frozenset({"Retrying", "Trust", "project", "folder", "escape", "Escape", "cancel", "more", "navigate"})
_SPINNER = re.compile("[\u2801-\u28ff] ")
# The hints name whichever keys the user has bound, or none.
_CANCEL = re.compile(r"[Ee]scape\S* (\w+ )?cancel|^ ↑↓ navigate .* cancel")
_TRUST = "Trust project folder?"
_CURSOR = " → "
_PLACE = re.compile(r" +\((\d+)/\d+\)")  # the cursor's position, shown below a list that scrolls


def read(capture: str) -> Screen:
    lines = styled_text.plain(capture).split("\n")
    rules = [index for index, line in enumerate(lines) if line.startswith("──")]
    if len(rules) < 2:
        return Screen("unrecognised")
    top, between = lines[rules[-2]], "\n".join(lines[rules[-2] + 1 : rules[-1]]).strip("\n")
    above, _, hints = between.rpartition("\n")
    if _CANCEL.search(hints):
        return Screen("dialog", dialog=_dialog(above.rstrip("\n").split("\n")))
    panel = [line for line in between.split("\n") if line]
    busy = _SPINNER.search(top) is not None
    return Screen("composer", "\n".join(panel).strip(), "more" in top, busy, retrying=busy and "Retrying" in top)


def _dialog(panel: list[str]) -> Dialog:
    has_menu = any(line.startswith(_CURSOR) for line in panel)
    # The options are the last paragraph. The message above them can have indented lines too.
    first = max((row + 1 for row, line in enumerate(panel) if not line), default=0) if has_menu else len(panel)
    rows: list[menus.MenuRow] = []
    place = _PLACE.fullmatch(panel[-1]) if has_menu else None
    for line in panel[first : -1 if place else None]:
        if line.startswith((_CURSOR, "   ")) or not rows:
            rows.append(menus.MenuRow(line.removeprefix(_CURSOR).strip(), has_cursor=line.startswith(_CURSOR)))
        else:
            rows[-1].continue_with(line)
    title, *body = [line.strip() for line in panel[:first] if line] or [""]
    dialog = menus.with_menu(Dialog("trust" if title == _TRUST else "dialog", title, "\n".join(body)), rows)
    return replace(dialog, first=max(int(place[1]) - 1 - (dialog.cursor or 0), 0), scrolls=True) if place else dialog

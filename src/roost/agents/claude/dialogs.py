"""Claude Code's dialogs and menus, read from the rows below the last rule on its screen."""

import re
from dataclasses import replace
from itertools import takewhile

from roost.agents import menus
from roost.agents.claude import keybindings
from roost.core.requests import AskKind
from roost.core.signals import Dialog

KEY_HINT = re.compile(r"(?i)\b(enter|esc|tab|ctrl|alt|opt|meta|cmd|shift)\b\S* to \w+")
_CURSOR = re.compile(r" *❯ +(?=\S)")
# The cursor, or the arrow that marks the row where a longer list is cut off.
_GUTTER = re.compile(r"^( *)[❯↑↓](?= +\S)")
_NUMBER = re.compile(r"(\d+)\. +")
_MORE = re.compile(r"(?:(↑)|↓|…) \+?(\d+) (more( above| below)?|models?)$")
_HIDDEN_LINES = re.compile(r"[↑↓] \d+ more lines?")
_SEARCH_BOX = "⌕"
_CURRENT = "✔ "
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
# In these menus a blank row ends each option, whose description lines up with its label.
_SPACED = re.compile(r"Rewind|Resume session")
# In the menus with this hint a blank row ends each section, which begins with a heading.
_SECTIONED = re.compile(r"enter to view")
# These options turn into text fields when the cursor is on them.
_FIELD = re.compile(r"^(Summarize (?:from|up to) here):.*")
_NEW_SERVERS = re.compile(r"(\d+) new MCP servers")
# The words that the rules look for at the start of a row, which a redacted trace keeps.
ROW_STARTS = (*_KINDS.values(), _NUMBER, _HIDDEN_LINES)


def read(panel: list[str], *, is_framed: bool = True) -> Dialog | None:
    """Parse the rows as a dialog, if they are one. Without `is_framed`, its top may be off the screen."""
    shown = [text.strip() for text in panel if text.strip(" ")]
    at = next((row for row in reversed(range(len(panel))) if _CURSOR.match(panel[row])), None)
    # While a resumed conversation is being drawn, the screen can end in a past prompt, which has the cursor's glyph.
    is_past_prompt = at is not None and not is_framed and panel[at].startswith("❯")
    if (at is None or is_past_prompt) and not any(KEY_HINT.search(text) for text in shown[-3:]):
        return None
    # Those menus quote the user's prompts.
    kind = "dialog" if _SPACED.fullmatch(shown[0]) else kind_of("\n".join(shown))
    dialog = _from_heading(kind, shown[:-1]) if at is None else _menu(kind, panel, at, hints=shown[-1])
    is_cut = any(map(_HIDDEN_LINES.match, shown[-3:])) or (kind == "permission" and not is_framed)
    return with_top_cut_off(dialog) if is_cut else dialog


def with_top_cut_off(dialog: Dialog) -> Dialog:
    """Mark a dialog whose top is off the screen. Its title is then the question just above its options."""
    rows = [dialog.title, *dialog.body.split("\n")]
    return replace(dialog, title=rows[-1], body="\n".join(rows[:-1]), is_cut=True)


def _menu(kind: AskKind, panel: list[str], at: int, hints: str) -> Dialog:
    texts = _without_gutter(panel, at)
    # A plan or a command can hold boxes too.
    is_checklist = kind in ("dialog", "question") and any(menus.CHECKBOX.match(_unnumbered(text)) for text in texts)
    if is_checklist:
        _line_up_button(texts, at)
    # A quoted prompt can begin with a number, so one numbered row does not make a numbered menu.
    is_numbered = not is_checklist and _is_numbered(texts[at]) and len(_option_rows(texts, at, True)[0]) > 1
    starts, end = _option_rows(texts, at, is_numbered)
    dialog = _from_heading(kind, panel[: starts[0]])
    if not is_numbered:
        starts = _without_non_options(starts, at, dialog.title, hints)
    rows = [_row(texts[start:stop], start == at) for start, stop in zip(starts, [*starts[1:], end], strict=True)]
    return _with_special_cases(_with_menu(dialog, rows, panel, texts[starts[0]]), hints)


def kind_of(whole: str) -> AskKind:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(whole)), "dialog")


def _from_heading(kind: AskKind, above: list[str]) -> Dialog:
    stripped = (text.strip() for text in above if text.strip(" ╌─"))
    title, *body = [text for text in stripped if not text.startswith(_SEARCH_BOX) and not _MORE.match(text)] or [""]
    return Dialog(kind, title.split("  ")[0], "\n".join(body))


def _without_gutter(panel: list[str], at: int) -> list[str]:
    """Return the rows without the marks to the left of the labels, so that all labels line up."""
    texts = [text if _MORE.match(text.strip()) else _GUTTER.sub(r"\1 ", text) for text in panel]
    for row, text in enumerate(texts):
        beside = (other for other in texts[max(row - 1, 0) : row + 2] if other.strip())
        if text.lstrip().startswith(_CURRENT) and _indent(text) + len(_CURRENT) in map(_indent, beside):
            texts[row] = text.replace(_CURRENT, " " * len(_CURRENT), 1)
    # The cursor of another list, which does not have the focus, is kept so that it marks the end of this list.
    return [panel[row] if row != at and _CURSOR.match(panel[row]) else text for row, text in enumerate(texts)]


def _line_up_button(texts: list[str], at: int) -> None:
    """Align a checklist's submit button with the options. Claude Code indents it like a description."""
    indents = (_indent(text) for text in texts[at::-1] if menus.CHECKBOX.match(_unnumbered(text)))
    column = next(indents, _indent(texts[at]))
    last = next((row for row in range(at, len(texts)) if _indent(texts[row]) < column), len(texts)) - 1
    if _indent(texts[last]) > column:
        texts[last] = " " * column + texts[last].lstrip()


def _option_rows(texts: list[str], at: int, is_numbered: bool) -> tuple[list[int], int]:
    """Return the rows that line up with the one under the cursor, and the row after the last option."""
    column, starts, end = _indent(texts[at]), [at], at + 1
    for direction in (range(at - 1, -1, -1), range(at + 1, len(texts))):
        for row in (row for row in direction if texts[row].strip()):
            indent, text = _indent(texts[row]), texts[row].strip()
            is_stray = indent == column and is_numbered and not _NUMBER.match(text)
            if indent < column or is_stray or _MORE.match(text) or _SEARCH_BOX in texts[max(row - 1, 0)]:
                break
            starts += [row] if indent == column else []
            end = max(end, row + 1)
    return sorted(starts), end


def _without_non_options(starts: list[int], at: int, title: str, hints: str) -> list[int]:
    """Leave out the rows that line up with the options but are descriptions or headings."""
    firsts = [row for row in starts if row - 1 not in starts]
    if _SPACED.fullmatch(title):
        return sorted({*firsts, at})
    if _SECTIONED.search(hints) and (len(firsts) > 1 or at not in firsts):
        headings = [row for row in firsts if row + 1 in starts and row != at]
        return [row for row in starts if row not in headings]
    return starts


def _row(texts: list[str], has_cursor: bool) -> menus.MenuRow:
    row = menus.row_from_columns(_unnumbered(texts[0]), has_cursor)
    row.label = _FIELD.sub(r"\1", row.label)
    for text in takewhile(str.strip, texts[1:]):
        row.continue_with(text)
    return row


def _with_menu(dialog: Dialog, rows: list[menus.MenuRow], panel: list[str], first_row: str) -> Dialog:
    counts = [found for text in panel if (found := _MORE.match(text.strip()))]
    number = _NUMBER.match(first_row.lstrip())
    first = int(number[1]) - 1 if number else sum(int(found[2]) for found in counts if found[1])
    has_arrow = any(_GUTTER.match(text) and not _CURSOR.match(text) and not KEY_HINT.search(text) for text in panel)
    return menus.with_menu(dialog, rows, first=max(first, 0), scrolls=bool(counts) or has_arrow)


def _with_special_cases(dialog: Dialog, hints: str) -> Dialog:
    """Apply the rules that only certain dialogs need."""
    dialog = replace(dialog, has_fixed_keys=bool(dialog.ticks))
    if dialog.title == "Rewind" and "\n│" not in dialog.body:  # its first page
        return replace(dialog, key_context=keybindings.MESSAGE_SELECTOR)
    if dialog.kind == "question":
        return menus.without_checkboxes(dialog, _KINDS["question"])
    if servers := _NEW_SERVERS.match(dialog.title):
        body = f"{dialog.body}\nClosing this rejects them all." if "reject all" in hints else dialog.body
        return replace(dialog, body=body, scrolls=int(servers[1]) > len(dialog.options) - 1)
    if dialog.title == "Rewind" and "\n│" in dialog.body:
        # The text below the quoted prompt explains the selected option. It is removed, since it changes as the cursor
        # moves.
        return replace(dialog, body=re.sub(r"(\n[^│\n].*)+\Z", "", dialog.body))
    return dialog


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" ")) if text.strip() else 0


def _is_numbered(text: str) -> bool:
    return _NUMBER.match(text.lstrip(" ")) is not None


def _unnumbered(text: str) -> str:
    number = _NUMBER.match(text := text.lstrip(" "))
    return text[number.end() :] if number else text

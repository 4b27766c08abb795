"""Reads Claude Code's screen in its mode for screen readers, which has no frame, styles or indentation.

An answer can contain any line, so only the bottom of the screen is trusted. A mistake there reads as a draft or a
dialog, which only holds a message back. Options have no cursor: one is chosen by typing its number and Enter.
"""

import re
from collections.abc import Callable

from roost.agents.claude import dialogs
from roost.core.requests import AskKind
from roost.core.signals import Dialog, Screen

# The prompt of a dialog can wrap, and has up to two rows of hints below it.
_PROMPT_ROWS = 5
# The most rows between a spinner or a search and the composer: a tip, a status line, the mode and notices.
_FOOTER_ROWS = 8
# The row that names the mode is at most this far above the composer.
_MODE_ROWS = 5
_COMPOSER = "$\xa0"
_MODE = re.compile(r"(mode|edits|permissions|ask) on\b")
_SHELL_MODE = re.compile(r"! for shell mode")
# In each of these, Enter would not submit a prompt to the main conversation.
_FOCUS_ELSEWHERE = re.compile(r"^(search prompts|no matching prompt):|^↑/↓ to select| · +enter to view|^◯ +main$")
_AGENT_ROW = re.compile(r"[●◯] +(?!main$)")
SUSPENDED = re.compile(r"Claude Code (is|has been) suspended")
_INTERRUPTIBLE = re.compile(r" · +\S.* to interrupt")
_RETRY = re.compile(r"retrying in .* attempt \d+")
_SELECT = re.compile(r"^(Select with numbers \[1-\d+\]|Enter y/n)")
_MULTI_SELECT = re.compile(r"\(comma- or")
_AMEND = re.compile(r"^Enter text for option (\d+)")
_OPTION = re.compile(r"^(\d+|[yn])\. (\(selected\) )?")
_HEADING = re.compile(r"^(Permission Required|Question): ")
_SPEAKER = re.compile(r"^(you|claude|tool|tool error|error): |^\[Screen Reader Mode")
_LEAVING_PLAN = re.compile(r"Exit plan mode\?")
UI_TEXT = (_MODE, _SHELL_MODE, _FOCUS_ELSEWHERE, _RETRY, _SELECT, _AMEND, _OPTION, _HEADING, _SPEAKER, _LEAVING_PLAN)


def read(rows: list[str]) -> Screen | None:
    """Decide what the screen shows, or return None if there is no sign of screen reader mode."""
    if dialog := _dialog(rows):
        return Screen("dialog", dialog=dialog)
    at, shell = _composer_row(rows), _last(rows, _is_shell_mode)
    if shell is not None and (at is None or shell > at) and not any(row.startswith("──") for row in rows):
        return Screen("composer", "!" + "\n".join(rows[shell + 1 :]))  # shell mode would run a prompt
    if at is None:
        return None
    if any(map(SUSPENDED.match, rows[at + 1 :])):
        return Screen("suspended")
    footer = _footer(rows[:at])
    if any(map(_FOCUS_ELSEWHERE.search, footer)):
        return Screen("overlay")
    busy = any(map(_INTERRUPTIBLE.search, footer[-_MODE_ROWS:]))
    draft = "\n".join(row.rstrip() for row in [rows[at][len(_COMPOSER) :], *rows[at + 1 :]]).strip()
    return Screen("composer", draft, busy=busy, retrying=busy and any(map(_RETRY.search, footer)))


def _composer_row(rows: list[str]) -> int | None:
    """Find the composer. An empty one is a lone `$`, but that can also be a line of a draft in a composer above."""
    filled, empty = _last(rows, lambda text: text.startswith(_COMPOSER)), _last(rows, lambda text: text == "$")
    if filled is None or empty is None:
        return empty if filled is None else filled
    # An answer can quote a composer, and a suspended Claude Code leaves its old one on the screen.
    is_old = any(_MODE.search(text) or _SPEAKER.match(text) or SUSPENDED.match(text) for text in rows[filled:empty])
    return empty if is_old else filled


def _last(rows: list[str], fits: Callable[[str], bool]) -> int | None:
    return next((row for row in reversed(range(len(rows))) if fits(rows[row])), None)


def _is_shell_mode(row: str) -> bool:
    return _SHELL_MODE.search(row) is not None and not row.startswith(" ")


def _footer(above: list[str]) -> list[str]:
    near = [text for text in above if not _AGENT_ROW.match(text)][-_FOOTER_ROWS:]
    return near[max((row + 1 for row, text in enumerate(near) if _SPEAKER.match(text)), default=0) :]


def _dialog(rows: list[str]) -> Dialog | None:
    bottom = range(len(rows) - 1, max(len(rows) - 1 - _PROMPT_ROWS, -1), -1)
    at = next((row for row in bottom if _SELECT.match(rows[row]) or _AMEND.match(rows[row])), None)
    if at is None or any(row == "$" or row.startswith(_COMPOSER) for row in rows[at:]):
        return None
    if not (option_rows := _option_rows(rows[:at])):
        return None
    shortcuts = tuple(rows[row].partition(".")[0] for row in option_rows)
    labels = tuple(_OPTION.sub("", rows[row]).partition(" — ")[0].strip() for row in option_rows)
    kind, title, body = _heading(rows[: option_rows[0]])
    typed = _typed(rows[at:])
    cursor = shortcuts.index(typed) if typed in shortcuts else None
    prompt = "".join(rows[at:])  # a wrap can fall inside a number
    ticked = re.findall(r"\d+", prompt.partition(":")[2])
    ticks = tuple(shortcut in ticked for shortcut in shortcuts) if _MULTI_SELECT.search(prompt) else ()
    has_top = any(_HEADING.match(row) or _SPEAKER.match(row) for row in rows[: option_rows[0]])
    dialog = Dialog(kind, title, body, labels, cursor, has_fixed_keys=True, shortcuts=shortcuts, ticks=ticks)
    return dialog if has_top or kind != "permission" else dialogs.with_top_cut_off(dialog)


def _option_rows(above: list[str]) -> list[int]:
    """Find the options, from the bottom up for as long as the numbers count down. Other rows continue an option."""
    rows: list[int] = []
    wanted = None
    for row in reversed(range(len(above))):
        if (found := _OPTION.match(above[row])) and wanted in (None, found[1]):
            rows.insert(0, row)
            if found[1] in ("1", "y"):
                break
            wanted = "y" if found[1] == "n" else str(int(found[1]) - 1)
    return rows


def _typed(prompt: list[str]) -> str:
    if amending := _AMEND.match(prompt[0]):
        return amending[1]
    return next((row.partition(":")[2].strip() for row in prompt if ":" in row), "")


def _heading(above: list[str]) -> tuple[AskKind, str, str]:
    """Return a dialog's kind, title and body. It begins at its label, or else just below the last message."""
    spoken = max((row + 1 for row, text in enumerate(above) if _SPEAKER.match(text)), default=0)
    start = next((row for row in range(spoken, len(above)) if _HEADING.match(above[row])), spoken)
    shown = [text.removeprefix("> ").strip() for text in above[start:]] or [""]
    title, body = _HEADING.sub("", shown[0]), shown[1:]
    if shown[0].startswith("Question: "):
        return "question", title, "\n".join(body)
    kind = "plan" if _LEAVING_PLAN.match(title) else dialogs.kind_of("\n".join([title, *body]))
    return kind, title, "\n".join(body)

"""Handles the dialogs that gemini.toml cannot describe: unnumbered lists, and calls too long for the screen."""

import re
from dataclasses import replace

from roost.agents import json_fields, menus
from roost.core.requests import LONGEST_DETAIL, Call, Question, Request
from roost.core.signals import Dialog, Json

# The calls whose dialog can leave out a part of what is asked.
FORESEEN_TOOLS = ("run_shell_command", "write_file", "replace", "ask_user")

# A dialog with more lines than this is first drawn with a part left out, and then with as much as fits.
_ALWAYS_FITTING_LINES = 10
_CURSOR = "● "
_SCROLLS = re.compile(r"(?m)^ ?│ +[▲▼] ")
_NO_OPTION = re.compile("All of the above$|Enter a custom value")
_ALLOW = "Allow once"
_REVIEW = "Review your answers:"
_SUBMIT = "Done"
_SUBMIT_ROW = re.compile(rf"(?m)^│ (●| )  {_SUBMIT} +│$")
_FIRST_NUMBER = re.compile(r"(?m)^ ?│ +(?:● +)?(\d+)\. ")
_COMMAND_QUESTION = "Allow execution of"
_HIDDEN = re.compile(r" *\.\.\. .*hidden")
_FILE = re.compile(r"(WriteFile) Writing to (.+)|(Edit) (.+?): ")


def with_special_cases(dialog: Dialog, screen: str) -> Dialog:
    box = re.split(r"(?m)^ ?╭", screen)[-1]
    if dialog.kind == "permission":
        is_tall = dialog.is_cut or dialog.body.count("\n") > _ALWAYS_FITTING_LINES
        return replace(dialog, subject=_subject(dialog)) if is_tall else dialog
    if dialog.kind == "dialog" and _ALLOW in dialog.options:  # the part that says what it would allow is out of view
        return replace(dialog, is_cut=True)
    if not dialog.options and _REVIEW in dialog.body:  # the last page of several questions, which Enter submits
        return replace(dialog, options=("Submit",), cursor=0)
    if not dialog.options:
        return _with_spaced_menu(dialog, box)
    if dialog.ticks and dialog.kind == "question":
        dialog = _with_submit(menus.without_checkboxes(dialog, _NO_OPTION), box)
    first = int(number[1]) - 1 if (number := _FIRST_NUMBER.search(box)) else 0
    return replace(dialog, first=max(first, 0), scrolls=_SCROLLS.search(box) is not None)


def _with_submit(dialog: Dialog, box: str) -> Dialog:
    """Add the row that submits a multi-select. It has no number, and is hidden until the list is scrolled to it."""
    if (row := _SUBMIT_ROW.search(box)) is None:
        return replace(dialog, submit=_SUBMIT)
    cursor = len(dialog.options) if row[1].strip() else dialog.cursor
    options, ticks, notes = (*dialog.options, _SUBMIT), (*dialog.ticks, None), dialog.notes and (*dialog.notes, "")
    return replace(dialog, options=options, cursor=cursor, ticks=ticks, notes=notes, submit=_SUBMIT)


def _with_spaced_menu(dialog: Dialog, box: str) -> Dialog:
    """Parse the menu of /rewind or /settings, in which a blank row ends each option and its description."""
    texts = [line.strip().strip("│").rstrip() for line in box.partition("▼")[0].split("\n")[1:-1]]
    marked = next((text for text in texts if text.lstrip().startswith(_CURSOR)), None)
    if marked is None:
        return dialog
    column = marked.index(_CURSOR) + len(_CURSOR)
    rows: list[menus.MenuRow] = []
    is_open = False
    for text in texts:
        lines_up = text[:column].strip() in ("", _CURSOR.strip()) and text[column : column + 1].strip()
        if lines_up and is_open:
            rows[-1].continue_with(text)
        elif lines_up:
            rows.append(menus.row_from_columns(text[column:], text == marked))
        is_open = bool(lines_up)
    return menus.with_menu(replace(dialog, body=""), rows, scrolls=_SCROLLS.search(box) is not None)


def _subject(dialog: Dialog) -> str | None:
    """Return what the dialog shows of the request, in the form of `request`'s subject, so that they can be matched."""
    if file := _FILE.match(dialog.title):
        tool, path = filter(None, file.groups())
        return f"{path.rpartition('...')[2]} {tool}"
    *above, question = dialog.body.split("\n")
    end = [line for line in above if not _HIDDEN.match(line)][-_ALWAYS_FITTING_LINES:]
    return "\n".join(end) if end and question.startswith(_COMMAND_QUESTION) else None


def request(call: Json) -> Request | None:
    """Return the full request that Gemini would make for a call that it has saved."""
    args, name = json_fields.table(call, "args"), json_fields.text(call, "name")
    path = json_fields.text(args, "file_path") or ""
    if name == "ask_user":
        questions = tuple(map(_question, json_fields.tables(args, "questions")))
        made = Call(name, json_fields.text(call, "id") or "")
        return Request("question", questions[0].text, call=made, questions=questions) if questions else None
    if name == "run_shell_command":
        command, folder = json_fields.text(args, "command") or "", json_fields.text(args, "dir_path")
        tool, title, detail, subject = "Shell", f"Shell in {folder}" if folder else "Shell", command, command
    else:
        tool = "WriteFile" if name == "write_file" else "Edit"
        old = json_fields.text(args, "old_string")
        new = json_fields.text(args, "new_string") or json_fields.text(args, "content")
        lines = [f"{sign}{line}" for sign, text in (("-", old), ("+", new)) if text for line in text.split("\n")]
        title, detail, subject = f"{tool} {path}", "\n".join([path, *lines]), f"{path} {tool}"
    if len(detail) > LONGEST_DETAIL:
        return None
    made = Call(tool, json_fields.text(call, "id") or "")
    return Request("permission", title, detail, subject, made, files=(path,) if path else ())


def _question(asked: Json) -> Question:
    return Question(json_fields.text(asked, "question") or "", menus.options_of(asked))

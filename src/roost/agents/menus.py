"""What all agents' menus have in common: rows with a label, and perhaps a checkbox and a description."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roost.agents import json_fields
from roost.core.requests import Option
from roost.core.signals import Dialog, Json

CHECKBOX = re.compile(r"\[([ xX✔✓√])\] +")


@dataclass
class MenuRow:
    label: str  # including its checkbox, if it has one
    note: str = ""
    has_cursor: bool = False

    def continue_with(self, text: str) -> None:
        """Add a further line of the option to its description."""
        self.note = " ".join(f"{self.note} {text}".split())


def options_of(question: Json) -> tuple[Option, ...]:
    """Return the options of a question that a model asks through a tool. All agents' tools give them in this form."""
    return tuple(
        Option(json_fields.text(option, "label") or "", json_fields.text(option, "description") or "")
        for option in json_fields.tables(question, "options")
    )


def row_from_columns(text: str, has_cursor: bool) -> MenuRow:
    """Parse a row whose description follows its label after two or more spaces."""
    label, _, note = text.strip().partition("  ")
    return MenuRow(label, " ".join(note.split()), has_cursor)


def with_menu(dialog: Dialog, rows: Sequence[MenuRow], *, first: int = 0, scrolls: bool = False) -> Dialog:
    """Return the dialog with these rows as its options. `first` is the index of the first row in a scrolled list.

    The menu is a checklist if every row has a checkbox, except perhaps a last one, which is then its submit button.
    """
    is_checklist = all(CHECKBOX.match(row.label) for row in rows[:-1])
    boxes = [CHECKBOX.match(row.label) if is_checklist else None for row in rows]
    labels = tuple(row.label[box.end() :] if box else row.label for row, box in zip(rows, boxes, strict=True))
    marked = [index for index, row in enumerate(rows) if row.has_cursor]
    return replace(
        dialog,
        options=labels,
        cursor=marked[0] if len(marked) == 1 else None,
        notes=tuple(row.note for row in rows) if any(row.note for row in rows) else (),
        ticks=tuple(box[1] != " " if box else None for box in boxes) if any(boxes) else (),
        submit=labels[-1] if any(boxes) and not boxes[-1] else None,
        first=first,
        scrolls=scrolls or first > 0,
    )


def without_checkboxes(dialog: Dialog, labels: re.Pattern[str]) -> Dialog:
    """Make the rows with these labels impossible to tick, as for a row that is really a text field."""
    ticks = (None if labels.match(label) else tick for label, tick in zip(dialog.options, dialog.ticks, strict=False))
    return replace(dialog, ticks=tuple(ticks))

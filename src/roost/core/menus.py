"""Menus and tick lists: naming their options, and choosing the keys that select an answer."""

from collections import Counter
from typing import Literal

from roost.core.requests import Answer, Option, Question, Request
from roost.core.signals import Dialog
from roost.core.text import one_line
from roost.errors import BadInput, RoostError

Key = Literal["up", "down", "toggle"]
# A menu can ignore a key or two just after it is drawn. After this many repeats, roost gives up.
MOST_REPEATS = 4
BY_HAND = "Attach and answer it there."


def offered(dialog: Dialog) -> tuple[Option, ...]:
    """The options on the screen that a person can pick. In a tick list, those are the rows with a box."""
    return tuple(
        Option(_name(dialog, row), dialog.notes[row] if dialog.notes else "")
        for row in range(len(dialog.options))
        if not dialog.ticks or dialog.ticks[row] is not None
    )


def is_same_list(question: Question, dialog: Dialog) -> bool:
    """Whether the screen shows the question's options, allowing for a list that has been scrolled."""
    asked, shown = ({option.label for option in options} for options in (question.options, offered(dialog)))
    if question.has_more and dialog.scrolls:
        return True
    # The cursor hides the mark that says that a list goes on, so one look can miss it.
    return bool(asked & shown) if question.has_more or dialog.scrolls else asked == shown


def is_picked(dialog: Dialog, row: int, answer: Answer) -> bool:
    """Whether the answer ticks that row's box. `allow` ticks them all."""
    return answer.verb == "allow" or any(_is_called(dialog, row, pick) for pick in answer.choices[0])


def _name(dialog: Dialog, row: int) -> str:
    """Return an option's label. Options with the same label also get their position in the whole list."""
    label = dialog.options[row]
    return _numbered(dialog, row) if dialog.options.count(label) > 1 else label


def _numbered(dialog: Dialog, row: int) -> str:
    return f"{dialog.options[row]} (#{dialog.first + row + 1})"


class Route:
    """Chooses the keys that move a menu to where Enter gives the answer. Each is chosen from a fresh capture."""

    def __init__(self, question: Question, answer: Answer, stuck_at: int | None = None) -> None:
        """With `stuck_at`, the cursor must first be seen to leave that row, to prove that the menu responds."""
        self._stuck_at = stuck_at
        self._question, self._labels = question, [option.label for option in question.options]
        self._answer, self._picks = answer, answer.choices[0] if answer.choices else ()
        self._is_right: dict[str, bool] = {}  # whether each box seen so far is as the answer wants it
        self._pressed = Counter[tuple[object, ...]]()
        self._searches: dict[str, _Search] = {}  # by the name sought
        self._survey = _Search("down")  # for the boxes that the ask does not list

    def next(self, dialog: Dialog) -> Key | None:
        """Return the next key, or None once Enter would give the answer. Raise `RoostError` if it cannot get there."""
        if (cursor := dialog.cursor) is not None:
            key = self._choose(dialog, cursor)
            self._pressed[step := (dialog.options, dialog.ticks, cursor, key)] += 1
            if self._pressed[step] <= MOST_REPEATS:
                return key
        raise RoostError("not_taken", "the terminal's prompt does not follow the keys", BY_HAND)

    def _choose(self, dialog: Dialog, cursor: int) -> Key | None:
        if cursor == self._stuck_at:
            return "up" if cursor else "down"
        self._stuck_at = None
        return self._in_tick_list(dialog, cursor) if dialog.ticks else self._towards(dialog, cursor, self._picks[0])

    def _in_tick_list(self, dialog: Dialog, cursor: int) -> Key | None:
        for row, is_ticked in enumerate(dialog.ticks):
            if is_ticked is not None:
                self._is_right[_name(dialog, row)] = is_ticked == is_picked(dialog, row, self._answer)
        if wrong := next((name for name, is_right in self._is_right.items() if not is_right), None):
            return self._towards(dialog, cursor, wrong) or "toggle"
        if unseen := next((label for label in self._labels if label not in self._is_right), None):
            return self._towards(dialog, cursor, unseen)
        if self._question.has_more and (key := self._survey.next(dialog, cursor)):
            return key
        seen = {name.casefold() for name in self._is_right}
        if missing := [pick for pick in self._picks if pick.casefold() not in seen]:
            raise _not_listed(missing[0])
        return None if dialog.submit is None else self._towards(dialog, cursor, dialog.submit)

    def _towards(self, dialog: Dialog, cursor: int, name: str) -> Key | None:
        rows = [row for row in range(len(dialog.options)) if _is_called(dialog, row, name)]
        if rows:
            row = min(rows, key=lambda row: (_name(dialog, row) != name, abs(row - cursor)))
            return None if row == cursor else "down" if row > cursor else "up"
        is_above = name in self._labels and not set(self._labels[: self._labels.index(name)]) & set(dialog.options)
        if key := self._searches.setdefault(name, _Search("up" if is_above else "down")).next(dialog, cursor):
            return key
        raise _not_listed(name)


def route(request: Request, dialog: Dialog, answer: Answer, *, is_retry: bool) -> Route | None:
    """Return a `Route` for the answer, or None if it picks nothing from a list or the options are chosen by typing.

    On a retry, the first Enter may still be unread, and a second would then confirm the next page. So the menu must
    first show that it responds to keys.
    """
    picks = answer.verb == "choice" or (answer.verb == "allow" and dialog.ticks)
    if not picks or not request.questions or dialog.shortcuts:
        return None
    return Route(request.questions[0], answer, stuck_at=dialog.cursor if is_retry else None)


class _Search:
    """Scans a list in one direction and then the other, each time until the cursor stops or wraps around."""

    def __init__(self, first: Key) -> None:
        self._directions: list[Key] = [first, "up" if first == "down" else "down"]
        self._passed: set[tuple[int, str]] = set()

    def next(self, dialog: Dialog, cursor: int) -> Key | None:
        """Return the next key, or None once the whole list has been in view."""
        place = (dialog.first + cursor, dialog.options[cursor])
        if place in self._passed:
            self._directions, self._passed = self._directions[1:], set()
        self._passed.add(place)
        return self._directions[0] if self._directions else None


def _is_called(dialog: Dialog, row: int, name: str) -> bool:
    if name in dialog.options:
        return dialog.options[row] == name
    return name.casefold() in (dialog.options[row].casefold(), _numbered(dialog, row).casefold())


def _not_listed(name: str) -> RoostError:
    return BadInput("bad_answer", f"the terminal's list has no “{one_line(name, 80)}”", "Nothing was confirmed.")

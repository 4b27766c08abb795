"""The list of sessions, grouped by whose move it is. The selection follows a session, never a row."""

from collections.abc import Callable, Iterator
from itertools import groupby

from rich.text import Text
from textual import events

from roost import views
from roost.tui import labels
from roost.tui.canvas import Canvas, fitted, label, spread

GAP = "  "
STATUS_WIDTH = len("needs input permission")
ROOM_FOR_COLUMNS = 108


class Overview(Canvas):
    def __init__(self, on_select: Callable[[], None]) -> None:
        super().__init__()
        self.sessions: list[views.Session] = []
        self.slips = 0  # how often the selection has left a session by no act of the person's
        self._on_select = on_select
        self._filter = ""
        self._acts = 0
        self._asks: dict[str, views.Ask] = {}
        self._rows: list[views.Session | Text] = []
        self._chosen: str | None = None
        self._awaited: str | None = None
        self._top = 0

    @property
    def selected(self) -> views.Session | None:
        return next((session for session in self.sessions if session["name"] == self._chosen), None)

    def show(self, sessions: list[views.Session], asks: dict[str, views.Ask], filter: str) -> None:
        """They come in the daemon's order, which keeps each move together."""
        names, before = {session["name"] for session in sessions}, self.selected
        following = (session["name"] for session in self.sessions[self._place() :] if session["name"] in names)
        if self._chosen not in names and sessions:
            self._chosen = next(following, sessions[0]["name"])
        self.sessions, self._asks = sessions, asks
        if self._awaited in names:
            self._chosen, self._awaited = self._awaited, None
        if before and filter == self._filter and not (self.selected and self._chosen == before["name"]):
            self.slips += 1
        self._filter = filter

    def fit(self, most: int) -> int:
        """Take at most so many rows, and say how many. The groups stand apart if there is room."""
        groups = [list(group) for _, group in groupby(self.sessions, key=lambda session: session["move"])]
        gap = [Text()] if len(self.sessions) + 2 * len(groups) <= most else []
        rows: list[views.Session | Text] = []
        for group in groups:
            rows += [*gap, self._heading(group[0]), *group]
        self._rows = rows[len(gap) :]
        self.styles.height = height = min(len(self._rows) + 1, most)
        self.redraw()
        return height

    def select(self, name: str) -> None:
        """One that is not listed yet is selected when it is, unless another has been by then."""
        self.stay()
        if any(session["name"] == name for session in self.sessions):
            self._chosen = name
        else:
            self._awaited = name
        self._on_select()

    def expect(self) -> Callable[[str], None]:
        """A way to select a session later, which does nothing once the person has gone on to something else."""
        acts = self._acts

        def arrive(name: str) -> None:
            if acts == self._acts:
                self._awaited = name
                self._on_select()

        return arrive

    def stay(self) -> None:
        """The person has acted, so no session that is awaited or expected takes the selection."""
        self._acts += 1
        self._awaited = None

    def step(self, by: int) -> None:
        if self.sessions:
            self.select(self.sessions[max(0, min(self._place() + by, len(self.sessions) - 1))]["name"])

    def step_to_yours(self) -> bool:
        after = self._place() + 1
        for session in self.sessions[after:] + self.sessions[:after]:
            if session["move"] == "you":
                self.select(session["name"])
                return True
        return False

    def wheel(self, direction: int) -> None:
        self.step(direction)

    def on_click(self, event: events.Click) -> None:
        rows = self._in_view(self.size.height)
        if event.y < len(rows) and not isinstance(row := rows[event.y], Text):
            self.select(row["name"])

    def draw(self, width: int, height: int) -> Iterator[Text]:
        columns = self._widths(width)
        rows = self._in_view(height)
        for row in rows:
            yield row if isinstance(row, Text) else self._row(row, columns)
        if len(rows) < len(self._rows):
            hidden = (self._rows[: self._top + isinstance(rows[0], Text)], self._rows[self._top + len(rows) :])
            above, below = (sum(not isinstance(row, Text) for row in part) for part in hidden)
            more = [f"{arrow} {count} more" for arrow, count in (("↑", above), ("↓", below)) if count]
            yield spread(Text(), Text(GAP.join(more), "dim"), width)

    def _place(self) -> int:
        return next((place for place, session in enumerate(self.sessions) if session["name"] == self._chosen), 0)

    def _in_view(self, height: int) -> list[views.Session | Text]:
        """The selection stays in view, under a heading. The last row is blank, or says what does not fit."""
        room = max(1, height - 1)
        selected = self.selected
        at = next((at for at, row in enumerate(self._rows) if row is selected), 0)
        self._top = max(0, at - room + 1, min(self._top, at - 1, len(self._rows) - room))
        rows = self._rows[self._top : self._top + room]
        if len(rows) > 1 and not isinstance(first := rows[0], Text):
            rows[0] = self._heading(first)
        return rows

    def _heading(self, member: views.Session) -> Text:
        heading, _, colour = labels.MOVES[member["move"]]
        count = sum(session["move"] == member["move"] for session in self.sessions)
        return Text.assemble((heading, f"bold {colour}"), (f"  {count}", "dim"))

    def _widths(self, width: int) -> list[int]:
        """Of the name and, in a wide list, of the columns that any session has something for."""
        names = max((len(session["name"]) for session in self.sessions), default=0)
        extras = (max(cell.cell_len for cell in column) for column in zip(*map(_extras, self.sessions), strict=True))
        return [
            min(max(names, 6), width // 6),
            *(min(most, width // 5) for most in extras if width >= ROOM_FOR_COLUMNS),
        ]

    def _row(self, session: views.Session, columns: list[int]) -> Text:
        is_selected, ask = session["name"] == self._chosen, self._asks.get(session["name"])
        name = fitted(label(session["name"]), columns[0])
        chip = Text.assemble(" ", name, " ", style="bold reverse" if is_selected else "bold")
        lead = Text.assemble(("❯ " if is_selected else "  ", "bold"), labels.sign(session), " ", chip, " ")
        cells = [fitted(labels.status(session), STATUS_WIDTH), Text(labels.age(session["since"]).rjust(3), "dim")]
        marks, gist, (place, duty) = labels.marks(session), labels.gist(session, ask), _extras(session)
        if columns[1:]:
            cells += [fitted(cell, width) for cell, width in zip((place, duty), columns[1:], strict=True) if width]
            rest = [marks, gist]
        else:  # what matters least comes last, where it is cut off
            rest = [marks, gist, duty, place] if ask else [marks, duty, place, gist]
        return lead + Text(GAP).join([*cells, labels.joined(rest)])


def _extras(session: views.Session) -> tuple[Text, Text]:
    return labels.joined([labels.pulls(session), labels.branch(session)], " "), labels.duty(session)

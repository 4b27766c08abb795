"""The list of sessions, grouped by whose move it is. When the order changes, the selection stays with its session."""

from collections.abc import Callable, Iterator
from itertools import groupby

from rich.text import Text
from textual import events

from roost import views
from roost.tui import labels
from roost.tui.canvas import Canvas, fit_width, label, left_and_right

GAP = "  "
STATUS_WIDTH = len("needs input permission")
MIN_WIDTH_FOR_COLUMNS = 108


class SessionList(Canvas):
    def __init__(self, on_select: Callable[[], None]) -> None:
        super().__init__()
        self.sessions: list[views.Session] = []
        self.selection_jumps = 0  # how often the selection has moved without the user moving it
        self._on_select = on_select
        self._filter = ""
        self._user_actions = 0
        self._asks: dict[str, views.Ask] = {}
        self._rows: list[views.Session | Text] = []
        self._selected_name: str | None = None
        self._pending_name: str | None = None
        self._top = 0

    @property
    def selected(self) -> views.Session | None:
        return next((session for session in self.sessions if session["name"] == self._selected_name), None)

    def show(self, sessions: list[views.Session], asks: dict[str, views.Ask], filter: str) -> None:
        """Replace the sessions. They must be in the daemon's order, which keeps those with the same move together."""
        names, before = {session["name"] for session in sessions}, self.selected
        following = (session["name"] for session in self.sessions[self._selected_index() :] if session["name"] in names)
        if self._selected_name not in names and sessions:
            self._selected_name = next(following, sessions[0]["name"])
        self.sessions, self._asks = sessions, asks
        if self._pending_name in names:
            self._selected_name, self._pending_name = self._pending_name, None
        if before and filter == self._filter and not (self.selected and self._selected_name == before["name"]):
            self.selection_jumps += 1
        self._filter = filter

    def fit(self, max_rows: int) -> int:
        """Resize to at most `max_rows`, and return the height. If there is room, a blank row separates the groups."""
        groups = [list(group) for _, group in groupby(self.sessions, key=lambda session: session["move"])]
        gap = [Text()] if len(self.sessions) + 2 * len(groups) <= max_rows else []
        rows: list[views.Session | Text] = []
        for group in groups:
            rows += [*gap, self._heading(group[0]), *group]
        self._rows = rows[len(gap) :]
        self.styles.height = height = min(len(self._rows) + 1, max_rows)
        self.redraw()
        return height

    def select(self, name: str) -> None:
        """Select a session. If it is not listed yet, select it when it appears, unless the user acts first."""
        self.note_user_action()
        if any(session["name"] == name for session in self.sessions):
            self._selected_name = name
        else:
            self._pending_name = name
        self._on_select()

    def deferred_selector(self) -> Callable[[str], None]:
        """Return a function that selects a session later, unless the user has done something else by then."""
        actions_before = self._user_actions

        def select_later(name: str) -> None:
            if actions_before == self._user_actions:
                self._pending_name = name
                self._on_select()

        return select_later

    def note_user_action(self) -> None:
        """Cancel any deferred selection, because the user has done something since it was requested."""
        self._user_actions += 1
        self._pending_name = None

    def step(self, by: int) -> None:
        if self.sessions:
            self.select(self.sessions[max(0, min(self._selected_index() + by, len(self.sessions) - 1))]["name"])

    def select_next_waiting(self) -> bool:
        after = self._selected_index() + 1
        for session in self.sessions[after:] + self.sessions[:after]:
            if session["move"] == "you":
                self.select(session["name"])
                return True
        return False

    def handle_wheel(self, direction: int) -> None:
        self.step(direction)

    def on_click(self, event: events.Click) -> None:
        rows = self._visible_rows(self.size.height)
        if event.y < len(rows) and not isinstance(row := rows[event.y], Text):
            self.select(row["name"])

    def draw(self, width: int, height: int) -> Iterator[Text]:
        columns = self._widths(width)
        rows = self._visible_rows(height)
        for row in rows:
            yield row if isinstance(row, Text) else self._row(row, columns)
        if len(rows) < len(self._rows):
            hidden = (self._rows[: self._top + isinstance(rows[0], Text)], self._rows[self._top + len(rows) :])
            above, below = (sum(not isinstance(row, Text) for row in part) for part in hidden)
            more = [f"{arrow} {count} more" for arrow, count in (("↑", above), ("↓", below)) if count]
            yield left_and_right(Text(), Text(GAP.join(more), "dim"), width)

    def _selected_index(self) -> int:
        return next((index for index, session in enumerate(self.sessions) if session["name"] == self._selected_name), 0)

    def _visible_rows(self, height: int) -> list[views.Session | Text]:
        """Scroll so that the selection is visible below a heading. One row is left for the count of hidden sessions."""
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
        """Return the width of the name column and, in a wide list, of the optional columns."""
        names = max((len(session["name"]) for session in self.sessions), default=0)
        extra_columns = zip(*map(_extra_cells, self.sessions), strict=True)
        extras = (max(cell.cell_len for cell in column) for column in extra_columns)
        extra_widths = [min(widest, width // 5) for widest in extras if width >= MIN_WIDTH_FOR_COLUMNS]
        return [min(max(names, 6), width // 6), *extra_widths]

    def _row(self, session: views.Session, columns: list[int]) -> Text:
        is_selected, ask = session["name"] == self._selected_name, self._asks.get(session["name"])
        name = fit_width(label(session["name"]), columns[0])
        chip = Text.assemble(" ", name, " ", style="bold reverse" if is_selected else "bold")
        prefix = Text.assemble(("❯ " if is_selected else "  ", "bold"), labels.icon(session), " ", chip, " ")
        cells = [fit_width(labels.status(session), STATUS_WIDTH), Text(labels.age(session["since"]).rjust(3), "dim")]
        badges, summary = labels.badges(session), labels.summary(session, ask)
        branch, goal_and_team = extras = _extra_cells(session)
        if columns[1:]:
            cells += [fit_width(cell, width) for cell, width in zip(extras, columns[1:], strict=True) if width]
            rest = [badges, summary]
        else:  # the least important parts come last, where they are cut off
            rest = [badges, summary, goal_and_team, branch] if ask else [badges, goal_and_team, branch, summary]
        return prefix + Text(GAP).join([*cells, labels.joined(rest)])


def _extra_cells(session: views.Session) -> tuple[Text, Text]:
    return labels.joined([labels.pulls(session), labels.branch(session)], " "), labels.goal_and_team(session)

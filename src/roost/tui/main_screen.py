"""The board's one screen: where each part goes, and what it shows of the latest snapshot."""

from collections import Counter
from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Static

from roost import RoostError, views
from roost.tui import keys, labels
from roost.tui.ask_panel import AskPanel
from roost.tui.background_client import Snapshot
from roost.tui.canvas import Lines, label, laid_out, spread, wrapped
from roost.tui.preview import Preview
from roost.tui.session_list import Overview

# From this width an ask and the screen stand side by side.
WIDE = 130
# From this height there is room for a blank row below what is told of the selected session.
TALL = 30
# The list keeps this many rows however long an ask is.
SHORTEST_LIST = 7
# Below an ask, less of the screen than this would show only the agent's own copy of it.
SHORTEST_PREVIEW = 12
LONGEST_NOTICE = 4
_ASK_FRAME = 4  # the columns of its margin, border and padding


class View(Screen[None]):
    def __init__(self, home: str, on_shown: Callable[[], None]) -> None:
        super().__init__()
        self.snapshot: Snapshot | None = None
        self.filter = ""
        self.caption: list[Text] = []
        self.notice = Text()
        self.overview, self.ask_panel, self.preview = Overview(self.show), AskPanel(), Preview()
        self._home, self._on_shown = home, on_shown
        self._top, self._heading, self._bottom = Lines(), Lines(), Lines()
        self._empty = Static(id="empty")
        self._detail = Container(self.ask_panel, self.preview, id="detail")

    def compose(self) -> ComposeResult:
        yield from (self._top, self.overview, self._empty, self._heading, self._detail, self._bottom)

    def on_resize(self) -> None:
        self.show()

    def show(self) -> None:
        snapshot, width = self.snapshot or Snapshot(), max(self.app.size.width - 2, 10)
        listed = [session for session in snapshot.sessions if labels.matches(session, self.filter)]
        self.overview.show(listed, {ask["session"]: ask for ask in reversed(snapshot.asks)}, self.filter)
        session = self.overview.selected
        if not snapshot.problem:
            self.ask_panel.keep_only(snapshot.asks)
        self.ask_panel.show([ask for ask in snapshot.asks if session and ask["session"] == session["name"]])
        parts = {
            self._top: [self._summary(snapshot, width), *laid_out(self.caption, width)],
            self._heading: self._about(snapshot, session, width) if session else [],
            self._bottom: self._footer(snapshot, session, width),
        }
        for part, lines in parts.items():
            part.show(lines)
        self.overview.display = self._detail.display = bool(listed)
        self._empty.display = not listed
        if listed:
            self._share(self.app.size.height - sum(map(len, parts.values())) - 1, len(parts[self._heading]))
        else:
            self._empty.update(self._instead(snapshot))
        self._on_shown()

    def _share(self, rows: int, heading: int) -> None:
        """The list may have half of the rows. An ask that needs more takes them, first from the screen."""
        is_asking = self.ask_panel.draft is not None
        is_wide = self.app.size.width >= WIDE
        ask_width = self.app.size.width // 2 if is_wide else self.app.size.width
        wanted = self.ask_panel.rows_wanted(ask_width - _ASK_FRAME, rows) if is_asking else 0
        listed = self.overview.fit(max(min(SHORTEST_LIST, rows * 2 // 5), min((rows + heading) // 2, rows - wanted), 1))
        left = max(0, rows - listed)
        self.ask_panel.styles.width, self.ask_panel.styles.height = ask_width - 1, min(wanted, left)
        self.preview.display = is_wide or not is_asking or left - wanted >= SHORTEST_PREVIEW
        self._detail.set_class(is_wide, "wide")
        self._detail.set_class(is_asking, "asking")

    def _summary(self, snapshot: Snapshot, width: int) -> Text:
        moves = Counter[str](session["move"] for session in snapshot.sessions)
        counts = (
            Text.assemble((str(moves[move]), f"bold {colour}"), f" {counted}")
            for move, (_, counted, colour) in labels.MOVES.items()
            if moves[move]
        )
        left = Text.assemble(
            (" roost ", "bold reverse"), "  ", Text("not connected", "bold red") if snapshot.problem else ""
        )
        shown = f"  /{self.filter[:20]}  {len(self.overview.sessions)} of {len(snapshot.sessions)}"
        return spread(left + labels.joined(counts), Text(" ") + label(shown if self.filter else "", "bold"), width)

    def _about(self, snapshot: Snapshot, session: views.Session, width: int) -> list[Text]:
        folder = labels.folder(labels.origin(session), self._home)
        if session["worktree"]:
            folder += " (worktree)"
        place = [session["agent"], session["branch"] or "", folder, "attached" if session["attached"] else ""]
        title = labels.joined([label(session["name"], "bold"), *(label(part, "dim") for part in place)])
        facts = [Text.assemble((f"{name:<8}", "dim"), value) for name, value in labels.facts(session, snapshot.teams)]
        rows = self.app.size.height
        gap = [Text()] if facts and rows >= TALL else []
        return [_rule(title, width), *facts[: max(1, rows // 6)], *gap]

    def _footer(self, snapshot: Snapshot, session: views.Session | None, width: int) -> list[Text]:
        always = keys.hints([("?", "help"), ("q", "quit")], width)[0]
        useful = [] if snapshot.problem else keys.for_session(session)
        useful = [("esc", "show all"), *useful] if self.filter else useful
        offered = keys.hints(useful, width - always.cell_len - 2)
        first, *more = wrapped(self.notice, width - 4)[:LONGEST_NOTICE]
        first.rstrip()
        return [
            _rule(first, width),
            *(Text("   ") + row for row in more),
            spread(offered[0] if offered else Text(), always, width),
        ]

    def _instead(self, snapshot: Snapshot) -> Text:
        """What stands in the place of an empty list."""
        if self.snapshot is None:
            return Text("Connecting…", "dim")
        if snapshot.problem:
            return _disconnected(snapshot.problem)
        if snapshot.sessions:
            return Text.assemble("No session matches ", label(self.filter, "bold"), ".")
        return Text.assemble(
            ("No agents yet\n\n", "bold"),
            *("Press ", ("c", "bold cyan"), " to start one, or run ", ("roost new", "bold"), " in a project.\n"),
            *("To see a board in use first, run ", ("roost demo", "bold"), "."),
        )


def _rule(title: Text, width: int) -> Text:
    return spread(Text.assemble(("── ", "dim"), title, " ") if title else Text(), Text(), width, "─")


def _disconnected(problem: RoostError) -> Text:
    is_gone = problem.code in ("daemon_not_running", "daemon_lost")
    cause = "The daemon is not running" if is_gone else problem.message[:1].upper() + problem.message[1:]
    step = Text.assemble("Press ", ("enter", "bold cyan"), " to start it.") if is_gone else label(problem.hint)
    return Text.assemble(
        label(cause, "bold red"), "\n\nThe agents run on, and the board catches up when the daemon is back.\n", step
    )

"""The modal dialogs. While one is open it gets every key, and it acts on the session that it was opened for."""

import asyncio
from collections.abc import Callable, Iterator
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Label, TextArea

from roost.tui.canvas import WHEEL_ROWS, Canvas, Pager, label

T = TypeVar("T")


class BoardDialog(ModalScreen[T | None]):
    """The base class. Escape closes it with None. Bindings have priority, so they are handled in order with typing."""

    BINDINGS = [Binding("escape", "cancel", priority=True)]

    def box(self, title: str, keys: str, classes: str = "") -> Vertical:
        box = Vertical(classes=f"dialog {classes}")
        box.border_title, box.border_subtitle = Content(label(title).plain), Content(keys)
        return box

    async def action_cancel(self) -> None:
        self.dismiss(None)


class TextDialog(BoardDialog[str]):
    """Asks for text, and closes with it. `on_change` is called as the text changes."""

    BINDINGS = [Binding("enter", "accept", priority=True), Binding("ctrl+j,shift+enter", "new_line", priority=True)]

    def __init__(self, title: str, keys: str, text: str = "", on_change: Callable[[str], None] | None = None) -> None:
        super().__init__()
        self._box, self._on_change = self.box(title, keys), on_change
        self._editor = TextArea(text, compact=True, highlight_cursor_line=False)

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._editor

    def on_mount(self) -> None:
        self._editor.cursor_blink = False
        self._editor.move_cursor(self._editor.document.end)
        self.set_focus(self._editor)

    def on_text_area_changed(self) -> None:
        if self._on_change and self.is_active:
            self._on_change(self._editor.text)

    async def action_cancel(self) -> None:
        """Pass on the keys that were typed just before Escape, then close."""
        await wait_for_pending_keys(self._editor)
        self.on_text_area_changed()
        self.dismiss(None)

    async def action_new_line(self) -> None:
        await wait_for_pending_keys(self._editor)
        self._editor.insert("\n")

    async def action_accept(self) -> None:
        await wait_for_pending_keys(self._editor)
        self.dismiss(self._editor.text)


class ConfirmDialog(BoardDialog[bool]):
    BINDINGS = [Binding("enter", "accept", priority=True)]

    def __init__(self, question: str, consequence: str, verb: str) -> None:
        super().__init__()
        self._box, self._consequence = self.box(question, f"enter {verb} · esc cancel", "warning"), consequence

    def compose(self) -> ComposeResult:
        with self._box:
            yield Label(self._consequence, markup=False)

    def action_accept(self) -> None:
        self.dismiss(True)


class FormDialog(BoardDialog[dict[str, str]]):
    """Asks for several one-line values, and closes with the text of each field."""

    BINDINGS = [
        Binding("enter", "accept", priority=True),
        Binding("tab,down", "move(1)", priority=True),
        Binding("shift+tab,up", "move(-1)", priority=True),
    ]

    def __init__(self, title: str, verb: str, placeholders: dict[str, str], values: dict[str, str]) -> None:
        super().__init__()
        self._box = self.box(title, f"enter {verb} · tab next field · esc cancel")
        self._inputs = {
            name: Input(values.get(name, ""), placeholder, compact=True) for name, placeholder in placeholders.items()
        }

    def compose(self) -> ComposeResult:
        with self._box:
            for name, field in self._inputs.items():
                field.cursor_blink = False
                yield Horizontal(Label(name.capitalize()), field, classes="field")

    def on_mount(self) -> None:
        self.set_focus(next(iter(self._inputs.values())))

    def action_move(self, by: int) -> None:
        if by > 0:
            self.focus_next()
        else:
            self.focus_previous()

    async def action_accept(self) -> None:
        for field in self._inputs.values():
            await wait_for_pending_keys(field)
        self.dismiss({name: field.value.strip() for name, field in self._inputs.items()})


class PagerDialog(BoardDialog[None]):
    """Shows a long text that can be scrolled."""

    def __init__(self, title: str, lay_out: Callable[[int], Iterator[Text]]) -> None:
        super().__init__()
        self._box, self._page = self.box(title, "↑ ↓ PgUp PgDn scroll · esc close", "full"), _PagerView(Pager(lay_out))

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._page

    def on_key(self, event: events.Key) -> None:
        if event.key == "q":
            self.dismiss(None)
        rows = {"down": 1, "j": 1, "up": -1, "k": -1}.get(event.key, 0)
        self._page.pages.scroll(rows, {"pagedown": 1, "space": 1, "pageup": -1}.get(event.key, 0))
        self._page.redraw()


class _PagerView(Canvas):
    def __init__(self, pages: Pager) -> None:
        super().__init__()
        self.pages = pages

    def draw(self, width: int, height: int) -> list[Text]:
        return self.pages.page(width, height)

    def handle_wheel(self, direction: int) -> None:
        self.pages.scroll(rows=direction * WHEEL_ROWS)
        self.redraw()


async def wait_for_pending_keys(widget: Widget) -> None:
    """Return once the widget has processed every key that was typed before this call."""
    reached = asyncio.Event()
    if widget.call_later(reached.set):
        await reached.wait()

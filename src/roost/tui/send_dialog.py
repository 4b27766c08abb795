"""The box in which a message is written: its text, its files, and whether it queues, steers or interrupts."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.binding import Binding
from textual.widgets import Input, TextArea

from roost.tui.dialogs import BoardDialog, Choice, field_row, wait_for_pending_keys

_MODES = {
    "queue": "after the turn",
    "steer": "joins the turn",
    "interrupt": "ends the turn",
}


@dataclass(frozen=True)
class MessageDraft:
    text: str = ""
    files: str = ""  # paths, written as in a shell
    mode: str = "queue"


class SendDialog(BoardDialog[MessageDraft]):
    BINDINGS = [
        Binding("enter", "accept", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
        Binding("tab", "change_mode(1)", priority=True),
        Binding("shift+tab", "change_mode(-1)", priority=True),
        Binding("ctrl+o", "switch_field", priority=True),
    ]

    def __init__(self, name: str, draft: MessageDraft, keep: Callable[[MessageDraft], None]) -> None:
        """`keep` is given the draft if the box is closed without sending it."""
        self._editor = TextArea(draft.text, compact=True, highlight_cursor_line=False)
        self._files = Input(draft.files, "none; ctrl+o, then type or drop paths", compact=True, select_on_focus=False)
        self._mode, self._keep = Choice(_MODES, draft.mode), keep
        self._mode.can_focus = False
        rows = field_row("files", self._files), field_row("tab", self._mode)
        super().__init__(f"Send to {name}", "enter send · ctrl+j new line · esc keep for later", self._editor, *rows)

    def on_mount(self) -> None:
        self._editor.cursor_blink = self._files.cursor_blink = False
        self._editor.move_cursor(self._editor.document.end)
        self.set_focus(self._editor)

    def action_change_mode(self, by: int) -> None:
        self._mode.step(by)

    async def action_switch_field(self) -> None:
        await self._draft()
        self.set_focus(self._files if self.focused is self._editor else self._editor)

    async def action_new_line(self) -> None:
        await wait_for_pending_keys(self._editor)
        if self.focused is self._editor:
            self._editor.insert("\n")

    async def action_cancel(self) -> None:
        """Keep the text and the files, but not the mode, so that a later Enter cannot interrupt by surprise."""
        draft = await self._draft()
        self._keep(MessageDraft(draft.text, draft.files))
        self.dismiss(None)

    async def action_accept(self) -> None:
        self.dismiss(await self._draft())

    async def _draft(self) -> MessageDraft:
        await wait_for_pending_keys(self._editor)
        await wait_for_pending_keys(self._files)
        return MessageDraft(self._editor.text, self._files.value.strip(), self._mode.value)

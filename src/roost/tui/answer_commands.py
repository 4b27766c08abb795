"""Handles the keys that answer an ask. An answer is sent by the id of the ask that was shown, never to a later one."""

from roost import RoostError, views
from roost.tui.answer_draft import AnswerArguments, AnswerDraft, AnswerStep
from roost.tui.command_context import CommandContext
from roost.tui.dialogs import TextDialog
from roost.tui.key_guard import KeyGuard


class AnswerCommands:
    def __init__(self, ctx: CommandContext, guard: KeyGuard) -> None:
        self._ctx, self._guard, self._panel = ctx, guard, ctx.main_screen.ask_panel

    def set_target(self) -> None:
        """Tell the guard what a key would answer. The review of a completed answer counts as a new target."""
        draft = self._panel.draft
        self._guard.set_target(draft and (draft, draft.step is None))

    async def press(self, key: str) -> None:
        draft, ctx = self._panel.draft, self._ctx
        if not draft or not draft.accepts(key):
            self._guard.restart_delay()
            ctx.show_notice(f"This ask does not take {key}." if draft else "There is no ask here to answer.", "yellow")
        elif not self._guard.allows_key():
            ctx.show_notice(f"Too soon, so nothing was answered. Read the ask, then press {key} again.", "yellow")
        elif key == "m":
            await self._edit_message(draft)
        elif key == "t" and draft.step:
            await self._edit_answer(draft, draft.step)
        else:
            step = draft.step_index
            self._after_input(draft, draft.press(key), step)

    async def _edit_message(self, draft: AnswerDraft) -> None:
        def keep(text: str) -> None:
            draft.message = text
            self._panel.invalidate(from_top=False)
            self._ctx.main_screen.show()

        def deny(text: str) -> None:
            keep(text)
            self._send(draft, draft.denial())

        title = f"What should {draft.ask['session']} do instead?"
        await self._ctx.open(TextDialog(title, "enter deny · esc keep for later", draft.message, keep), deny)

    async def _edit_answer(self, draft: AnswerDraft, step: AnswerStep) -> None:
        def keep(text: str) -> None:
            step.typed = text

        prompt = TextDialog(step.text, "enter accept · esc keep for later", step.typed, keep)
        await self._ctx.open(prompt, lambda text: self._accept_text(draft, text))

    def _accept_text(self, draft: AnswerDraft, text: str) -> None:
        if text.strip():
            step = draft.step_index
            self._after_input(draft, draft.type(text), step)

    def _after_input(self, draft: AnswerDraft, answer: AnswerArguments | None, step_before: int) -> None:
        self._panel.invalidate(from_top=draft.step_index != step_before)
        if answer:
            self._send(draft, answer)
        else:
            self._ctx.main_screen.show()

    def _send(self, draft: AnswerDraft, answer: AnswerArguments) -> None:
        def request() -> views.Ask:
            try:
                return ctx.client.answer(draft.ask["id"], **answer)
            except RoostError as error:
                if message := answer.get("message"):  # the ask and its draft may be gone, so show the text
                    error.hint = f"{error.hint} Your message was: {message}"
                raise

        ctx, name = self._ctx, draft.ask["session"]
        self._guard.restart_delay()
        ctx.call(f"Answering {name}", request, lambda _: ctx.show_notice(f"{name} took the answer."))

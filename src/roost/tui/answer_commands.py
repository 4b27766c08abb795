"""The keys that answer. An answer goes to the ask that was shown, by its id, whatever is asked by then."""

from roost import RoostError, views
from roost.tui.answer_draft import Answer, Draft, Step
from roost.tui.command_context import Desk
from roost.tui.dialogs import Prompt
from roost.tui.key_guard import Guard


class Answering:
    def __init__(self, desk: Desk, guard: Guard) -> None:
        self._desk, self._guard, self._panel = desk, guard, desk.view.ask_panel

    def aim(self) -> None:
        """The last look at a filled-in answer is guarded like a new ask."""
        draft = self._panel.draft
        self._guard.aim(draft and (draft, draft.step is None))

    async def press(self, key: str) -> None:
        draft, desk = self._panel.draft, self._desk
        if not draft or not draft.takes(key):
            self._guard.disturb()
            desk.say(f"This ask does not take {key}." if draft else "There is no ask here to answer.", "yellow")
        elif not self._guard.admits():
            desk.say(f"Too soon, so nothing was answered. Look at the ask, then press {key} again.", "yellow")
        elif key == "m":
            await self._write_message(draft)
        elif key == "t" and draft.step:
            await self._write_answer(draft, draft.step)
        else:
            step = draft.at
            self._go_on(draft, draft.press(key), step)

    async def _write_message(self, draft: Draft) -> None:
        def keep(text: str) -> None:
            draft.message = text
            self._panel.revise(from_top=False)
            self._desk.view.show()

        def deny(text: str) -> None:
            keep(text)
            self._send(draft, draft.denial())

        title = f"What should {draft.ask['session']} do instead?"
        await self._desk.open(Prompt(title, "enter deny · esc keep for later", draft.message, keep), deny)

    async def _write_answer(self, draft: Draft, step: Step) -> None:
        def keep(text: str) -> None:
            step.typed = text

        prompt = Prompt(step.text, "enter accept · esc keep for later", step.typed, keep)
        await self._desk.open(prompt, lambda text: self._type(draft, text))

    def _type(self, draft: Draft, text: str) -> None:
        if text.strip():
            step = draft.at
            self._go_on(draft, draft.type(text), step)

    def _go_on(self, draft: Draft, answer: Answer | None, step_before: int) -> None:
        self._panel.revise(from_top=draft.at != step_before)
        if answer:
            self._send(draft, answer)
        else:
            self._desk.view.show()

    def _send(self, draft: Draft, answer: Answer) -> None:
        def request() -> views.Ask:
            try:
                return desk.client.answer(draft.ask["id"], **answer)
            except RoostError as error:
                if message := answer.get("message"):  # The ask may have gone, and the draft with it.
                    error.hint = f"{error.hint} Your message was: {message}"
                raise

        desk, name = self._desk, draft.ask["session"]
        self._guard.disturb()
        desk.call(f"Answering {name}", request, lambda _: desk.say(f"{name} took the answer."))

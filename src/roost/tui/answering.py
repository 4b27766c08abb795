"""The keys that answer. An answer goes to the ask that was shown, by its id, whatever is asked by then."""

from roost.tui.desk import Desk
from roost.tui.dialogs import Prompt
from roost.tui.draft import Answer, Draft
from roost.tui.guard import Guard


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
            prompt = Prompt(f"What should {draft.ask['session']} do instead?", "enter deny · esc cancel")
            await desk.open(prompt, lambda text: self._send(draft, {"answer": "deny", "message": text.strip() or None}))
        elif key == "t" and draft.step:
            await desk.open(Prompt(draft.step.text, "enter accept · esc cancel"), lambda text: self._type(draft, text))
        else:
            step = draft.at
            self._go_on(draft, draft.press(key), step)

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
        desk, id, name = self._desk, draft.ask["id"], draft.ask["session"]
        self._guard.disturb()
        desk.call(
            f"Answering {name}",
            lambda: desk.client.answer(id, **answer),
            lambda _: desk.say(f"{name} took the answer."),
        )

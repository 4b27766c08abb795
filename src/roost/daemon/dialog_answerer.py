"""Answering a dialog by pressing keys. Before each key, a fresh capture must show the same dialog."""

import asyncio
from collections.abc import Callable
from itertools import compress

from roost.agents.base import KeyAnswer
from roost.agents.keymap import Action, Keymap
from roost.agents.terminal_input import BACKSPACE
from roost.core import dialogs, menus
from roost.core.facts import Facts
from roost.core.menus import BY_HAND
from roost.core.requests import Answer
from roost.core.signals import Answered, Dialog, Did, OwnSignal
from roost.daemon.key_presser import ATTEMPTS, KeyPresser
from roost.daemon.observer import Observer
from roost.daemon.screen_watcher import ScreenWatcher
from roost.errors import BadInput, RoostError
from roost.system.clock import clock

# Agents ignore keys just after drawing a dialog, in case they were meant for the composer.
PROMPT_TAKES_KEYS_AFTER = 0.4
MOST_MOVES = 30
Finder = Callable[[], Dialog | None]  # returns the dialog on the screen, if it is still the intended one


class DialogAnswerer:
    def __init__(self, keys: KeyPresser, observer: Observer, screen: ScreenWatcher) -> None:
        self._keys, self._observer, self._screen, self._agent = keys, observer, screen, observer.agent
        self._answered: str | None = None  # the ask for which a last key was pressed most recently

    async def answer(self, ask: str, answer: Answer) -> None:
        def dialog() -> Dialog | None:
            shown = dialogs.on_screen(self._facts)
            is_it = shown is not None and shown.id == ask and shown.answer is None
            return self._facts.screen.dialog if self._facts.screen and is_it else None

        await self._screen.refresh()
        await self._keys.until(dialog)  # a prompt can be drawn half a second after the status says waiting
        shown, menu = dialogs.on_screen(self._facts), dialog()
        route = menus.route(shown.request, menu, answer, is_retry=ask == self._answered) if shown and menu else None
        await self._pick(dialog, answer, route, record=Answered(ask, answer, by_keys=True))
        self._answered = ask

    async def trust(self) -> None:
        def dialog() -> Dialog | None:
            shown = self._facts.screen.dialog if self._facts.screen and not self._facts.ready else None
            return shown if shown and shown.kind == "trust" else None

        with self._keys.logging_errors():
            for _ in range(ATTEMPTS):
                await self._pick(dialog, Answer("allow"))
                if await self._keys.until(lambda: not dialog()):
                    return
        if dialog():
            self._keys.report(Did("gave_up_trusting"))

    async def _pick(
        self, current: Finder, answer: Answer, route: menus.Route | None = None, record: OwnSignal | None = None
    ) -> None:
        """Move the cursor to the answer and confirm it. `record` is committed just before the last key."""
        await asyncio.sleep(self._facts.screen_since + PROMPT_TAKES_KEYS_AFTER - clock.now())
        dialog, pick = await (self._follow(route, current) if route else self._move_to(current, answer))
        if pick.label is None and pick.closing_key == "close":
            return await self._close(dialog, record)
        keymap = self._keymap_of(dialog)
        last = pick.closing_key if pick.label is None else pick.confirming_key
        *amendment, last_key = (keymap.key(key) if isinstance(key, str) else key for key in (*pick.amendment, last))
        for keys in amendment:
            await self._keys.press_and_await_text(keys)
            if (await self._read(current)).cursor != dialog.cursor:
                raise RoostError("not_taken", "someone else is using the terminal's prompt", BY_HAND)
        if record:
            self._observer.record(record)
        return await self._keys.press(last_key)

    async def _close(self, dialog: Dialog, record: OwnSignal | None) -> None:
        *earlier, last = (Keymap() if dialog.shortcuts else self._keys.keymap()).dialog_keys("close")
        if record:
            self._observer.record(record)
        for key in earlier:
            if (
                await self._keys.press_and_await_view(key)
                or not await self._screen.refresh()
                or self._facts.dialog != dialog
            ):
                return
        await self._keys.press(last)

    async def _follow(self, route: menus.Route, current: Finder) -> tuple[Dialog, KeyAnswer]:
        while key := route.next(dialog := await self._read(current)):
            await self._move(dialog, key)
        label = dialog.options[dialog.cursor or 0]
        return dialog, self._agent.key_answer(dialog, Answer("choice", choices=((label,),))) or KeyAnswer(label)

    async def _move_to(self, current: Finder, answer: Answer) -> tuple[Dialog, KeyAnswer]:
        for _ in range(MOST_MOVES):
            dialog = await self._read(current)
            if dialog.ticks and dialog.shortcuts and answer.verb != "deny":
                return await self._type_ticks(current, dialog, answer)
            if (pick := self._agent.key_answer(dialog, answer)) is None:
                raise BadInput("bad_answer", "the terminal's prompt offers no such answer", BY_HAND)
            if pick.label is None or (dialog.cursor is not None and dialog.options[dialog.cursor] == pick.label):
                return dialog, pick
            if dialog.cursor is None and not dialog.shortcuts:
                break
            await self._move_toward(dialog, dialog.options.index(pick.label))
        raise RoostError("not_taken", "the terminal's prompt does not follow the keys", BY_HAND)

    async def _type_ticks(self, current: Finder, dialog: Dialog, answer: Answer) -> tuple[Dialog, KeyAnswer]:
        """Tick the answer's boxes in a list where that is done by typing their numbers."""
        wanted = tuple(menus.is_picked(dialog, row, answer) for row in range(len(dialog.options)))
        erasing = BACKSPACE * len(", ".join(dialog.shortcuts))  # a person may have begun another answer
        if any(dialog.ticks):
            await self._keys.press_and_await_view(erasing)
        for character in ",".join(compress(dialog.shortcuts, wanted)):  # several at once would count as a paste
            await self._read(current)
            await self._keys.press_and_await_text(character.encode())
        if (dialog := await self._read(current)).ticks != wanted or not any(wanted):
            raise RoostError("not_taken", "the terminal's prompt does not follow the keys", BY_HAND)
        return dialog, KeyAnswer(dialog.options[wanted.index(True)])

    async def _move_toward(self, dialog: Dialog, option: int) -> None:
        if dialog.shortcuts:
            erasing = BACKSPACE * max(map(len, dialog.shortcuts))  # a person may have begun another answer
            first, *rest = (character.encode() for character in dialog.shortcuts[option])
            for keys in (erasing + first, *rest):  # several at once would count as a paste
                await self._keys.press_and_await_text(keys)
            return
        await self._move(dialog, "down" if option > (dialog.cursor or 0) else "up")

    async def _move(self, dialog: Dialog, action: Action) -> None:
        for key in self._keymap_of(dialog).dialog_keys(action):
            if await self._keys.press_and_await_view(key):
                return

    def _keymap_of(self, dialog: Dialog) -> Keymap:
        keymap = Keymap() if dialog.has_fixed_keys else self._keys.keymap()
        return keymap.contexts.get(dialog.key_context, keymap)

    async def _read(self, current: Finder) -> Dialog:
        if not await self._screen.refresh() or (dialog := current()) is None:
            raise RoostError("not_taken", "the terminal is not showing that prompt, or a draft blocks it", BY_HAND)
        return dialog

    @property
    def _facts(self) -> Facts:
        return self._observer.facts

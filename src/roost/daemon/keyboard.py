"""The only code that gives an agent prompts or keys. Every key follows a fresh look at the screen."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Callable, Iterator
from itertools import compress, cycle, islice
from pathlib import Path
from typing import cast

from roost.agents.base import Link, Pick
from roost.agents.keymaps import Action, Keymap
from roost.agents.keystrokes import BACKSPACE, CTRL_C
from roost.core import delivery, dialogs, menus
from roost.core.facts import Facts
from roost.core.menus import BY_HAND
from roost.core.outbox import Message
from roost.core.requests import Answer
from roost.core.session import Chore, chore
from roost.core.signals import Answered, Dialog, Did, Extent, HandedOver, KeysRead, OwnSignal, Typed
from roost.core.status import RESTING, status
from roost.core.text import squeezed
from roost.daemon import evidence
from roost.daemon.eyes import Eyes
from roost.daemon.launch_keys import LaunchKeys
from roost.daemon.observer import Observer
from roost.daemon.services import Services
from roost.errors import RoostError
from roost.system.clock import clock

log = logging.getLogger(__name__)
# A key shows on the screen well within this. It also keeps two Escapes from counting as a double press.
KEY_SHOWS_WITHIN = 1.5
# A prompt ignores keys just after it is drawn, lest they were meant for the composer.
PROMPT_TAKES_KEYS_AFTER = 0.4
# On a busy machine a paste can take seconds to draw, and giving up leaves it in the composer.
PASTE_SHOWS_WITHIN = 6.0
ECHOED_END = 60
MOST_MOVES = 30
ATTEMPTS = 4
# While no key submits a prompt, the settings are read this often.
KEYS_READ_EVERY = 1.0
Finder = Callable[[], Dialog | None]  # the dialog, for as long as it is the one meant


class Keyboard:
    def __init__(self, services: Services, observer: Observer, eyes: Eyes) -> None:
        self._services, self._observer, self._eyes = services, observer, eyes
        self._agent = observer.agent
        self._in_use = asyncio.Lock()
        self._answered: str | None = None  # the ask for which a last key was pressed most recently
        self._chores: asyncio.Task[object] | None = None
        self._keys = LaunchKeys(Path(services.home.launches, self._facts.launch), self._agent)
        self._following_keys: asyncio.Task[object] | None = None

    def keymap(self) -> Keymap:
        """Read the person's bindings afresh, and let the outbox know whether a prompt can be submitted."""
        keymap = self._keys.current(self._services.ledger.records.memory(self._observer.session.spec.id))
        if (can_submit := bool(keymap.keys("submit"))) != self._facts.can_submit:
            self._tell(KeysRead(can_submit))
        return keymap

    def do_chores(self) -> None:
        if self._following_keys is None or (self._following_keys.done() and not self._facts.can_submit):
            self._following_keys = self._services.spawn(self._follow_keys())
        if (self._chores is None or self._chores.done()) and chore(self._observer.session):
            self._chores = self._services.spawn(self._do_chores())

    async def answer(self, ask: str, answer: Answer) -> None:
        def dialog() -> Dialog | None:
            shown = dialogs.on_screen(self._facts)
            is_it = shown is not None and shown.id == ask and shown.answer is None
            return self._facts.screen.dialog if self._facts.screen and is_it else None

        async with self._in_use:
            await self._eyes.look()
            await self._until(dialog)  # a prompt can be drawn half a second after the status says waiting
            shown, menu = dialogs.on_screen(self._facts), dialog()
            route = menus.route(shown.request, menu, answer, is_retry=ask == self._answered) if shown and menu else None
            await self._pick(dialog, answer, route, record=Answered(ask, answer, by_keys=True))
            self._answered = ask

    async def interrupt(self) -> bool:
        """Whether the running turn ended. One Escape may only close an overlay, or leave vim's insert mode."""
        began, link = self._facts.turn and self._facts.turn.started_at, self._link

        def is_over() -> bool:
            turn = self._facts.turn
            return turn is None or turn.started_at != began

        async with self._in_use:
            for attempt in range(ATTEMPTS):
                self._observer.collect()
                if not is_over() and not (self._facts.turn and self._facts.turn.outcome == "interrupted"):
                    await (link.interrupt() if link else self._press_interrupt(attempt))
                if await self._until(is_over):
                    return True
        return False

    def close(self) -> None:
        for task in filter(None, (self._chores, self._following_keys)):
            task.cancel()

    @property
    def _facts(self) -> Facts:
        return self._observer.session.facts

    @property
    def _link(self) -> Link | None:
        return self._observer.link if self._facts.link_is_up else None

    async def _follow_keys(self) -> None:
        """Read the bindings once, and then for as long as only a change to them can release a message."""
        while True:
            with self._warning():
                self.keymap()
            if self._facts.can_submit:
                return
            await asyncio.sleep(KEYS_READ_EVERY)

    async def _press_interrupt(self, attempt: int) -> None:
        keys = self.keymap().require("interrupt")
        key = keys[attempt % len(keys)]
        if key == CTRL_C and self._agent.ctrl_c_quits:
            # A second press could arrive after the turn has ended, and a first would delete a person's draft.
            is_running = await self._eyes.look() and self._facts.turn and not self._facts.activity_is("resting")
            if attempt >= len(keys) or not is_running or self._facts.draft:
                return
        await self._press(key)

    async def _do_chores(self) -> None:
        async with self._in_use:
            await self._services.tmux.prepare_to_write()
            while chore(self._observer.session):
                if not await self._eyes.look():
                    await asyncio.sleep(KEY_SHOWS_WITHIN)
                elif todo := chore(self._observer.session):
                    await self._do(todo)

    async def _do(self, todo: Chore) -> None:
        with self._warning():
            if todo.kind == "inquire":
                await self._inquire()
            elif todo.message:
                await self._type(todo.message)
            else:
                await (self._trust() if todo.kind == "trust" else self._clear())

    async def _type(self, message: Message) -> None:
        text, link = self._services.ledger.records.text(message.id), self._link
        submit_keys = () if link else self.keymap().keys("submit")
        if not (link or submit_keys):
            return  # the outbox now holds the message
        parts = () if link else self._agent.keystrokes(text, message.is_command, submit_keys[0])
        # Recorded first, so that after a crash it is typed again only if it is proved not to have arrived.
        unreported = None if link or (self._agent.reports_prompts and not self._facts.linked) else text
        attempt = secrets.token_hex(8)
        typed = Typed(message.id, message.fingerprint, message.is_command, unreported, attempt, by_link=bool(link))
        self._observer.record(typed)
        if link:
            is_accepted = False
            with self._warning():
                await link.submit(text, message.is_command)
                is_accepted = True
            self._observer.notice([evidence.own(HandedOver(message.id, "all", is_accepted), clock.now())])
        for index, keys in enumerate(parts):
            if index and not await self._shows_draft(text):
                return  # the rest could land on a dialog
            await self._press(keys, attempt, "all" if index == len(parts) - 1 else "part")
        self._eyes.on_news()
        if len(parts) > 1 and await self._lost_last_key():
            await self._press(parts[-1])
            self._eyes.on_news()
        # An agent can take a few seconds to follow a change to its bindings, so the keys get more than one turn.
        for key in islice(cycle(submit_keys), 1, ATTEMPTS + 1) if len(submit_keys) > 1 else ():
            if not await self._is_unsubmitted(text):
                break
            await self._press(key)
            self._eyes.on_news()

    async def _is_unsubmitted(self, text: str) -> bool:
        """Whether the text has stayed in the composer, as it does when the agent has other bindings after all."""
        if await self._until(lambda: self._facts.turn or self._facts.open_asks) or not await self._eyes.look():
            return False
        # A long paste can show as a label in brackets. Any other text that is not roost's is a person's.
        draft = squeezed(self._facts.draft)
        is_own = bool(draft) and (draft in squeezed(text) or (draft.startswith("[") and "]" in draft))
        return is_own and not (self._facts.turn or self._facts.open_asks)

    async def _inquire(self) -> None:
        """Find out how much of an unconfirmed prompt went. `core/delivery.py` has the rules."""
        expected = self._facts.expected
        assert expected and expected.typed.attempt
        session, extent = self._observer.session, "all"
        if expected.typed.by_link:
            is_watched = await self._observer.hears_link() and status(self._facts).state in RESTING
            if is_watched and not expected.typed.is_command and not delivery.has_stirred(self._facts, expected):
                extent = "nothing"
        else:
            with self._warning():
                pane = session.terminal.pane or ""
                extent = (
                    await self._services.tmux.revoke(session.facts.launch, pane, expected.typed.attempt) or "nothing"
                )
                await self._eyes.look()  # for what is in the composer once no more can come
        self._tell(HandedOver(expected.typed.message, cast(Extent, extent)))

    async def _lost_last_key(self) -> bool:
        """Whether the program has redrawn with the text still in its composer, as when it was starting up."""
        before, pressed_at = self._facts.screen, clock.now()

        def is_taken() -> bool:
            facts = self._facts
            is_empty = facts.screen_is("composer") and not (facts.screen and facts.screen.draft)
            return bool(is_empty or facts.turn or facts.open_asks)

        if not (before and before.leads and before.draft) or await self._until(is_taken):
            return False
        if not await self._eyes.look() or is_taken() or (now := self._facts.screen) is None:
            return False
        return now.draft == before.draft and self._facts.screen_since > pressed_at

    async def _shows_draft(self, text: str) -> bool:
        def shows() -> bool:
            # In a plain terminal, a draft of several lines looks like output.
            is_echoed = squeezed(self._eyes.text).endswith(squeezed(text)[-ECHOED_END:])
            return bool(self._facts.screen and (self._facts.screen.draft or is_echoed) and not self._facts.open_asks)

        self._eyes.on_news()
        if not await self._until(shows, PASTE_SHOWS_WITHIN):
            return False
        await asyncio.sleep(self._agent.pause_between_keys)
        return await self._eyes.look() and await self._until(shows)

    async def _clear(self) -> None:
        """Take roost's own prompt out of the composer, and stop if anything else appears there."""
        own = squeezed(self._facts.restorable or "")
        try:
            for _ in range(ATTEMPTS):
                screen = self._facts.screen
                if not screen or not screen.draft or squeezed(screen.draft) not in own or self._facts.turn:
                    return
                if not await self._press_and_watch(self._agent.clearing_keys(screen, self.keymap().key("clear"))):
                    return
        finally:
            self._tell(Did("cleared"))

    async def _trust(self) -> None:
        def dialog() -> Dialog | None:
            shown = self._facts.screen.dialog if self._facts.screen and not self._facts.ready else None
            return shown if shown and shown.kind == "trust" else None

        with self._warning():
            for _ in range(ATTEMPTS):
                await self._pick(dialog, Answer("allow"))
                if await self._until(lambda: not dialog()):
                    return
        if dialog():
            self._tell(Did("gave_up_trusting"))

    async def _pick(
        self, current: Finder, answer: Answer, route: menus.Route | None = None, record: OwnSignal | None = None
    ) -> None:
        """Confirm only what the cursor has just been seen on."""
        await asyncio.sleep(self._facts.screen_since + PROMPT_TAKES_KEYS_AFTER - clock.now())
        dialog, pick = await (self._follow(route, current) if route else self._move_to(current, answer))
        if pick.label is None and pick.closing_key == "close":
            return await self._close(dialog, record)
        keymap = self._keymap_of(dialog)
        last = pick.closing_key if pick.label is None else pick.confirming_key
        *amendment, last_key = (keymap.key(key) if isinstance(key, str) else key for key in (*pick.amendment, last))
        for keys in amendment:
            await self._press_and_see(keys)
            if (await self._read(current)).cursor != dialog.cursor:
                raise RoostError("not_taken", "someone else is using the terminal's prompt", BY_HAND)
        if record:
            self._observer.record(record)
        return await self._press(last_key)

    async def _close(self, dialog: Dialog, record: OwnSignal | None) -> None:
        *earlier, last = (Keymap() if dialog.shortcuts else self.keymap()).in_dialogs("close")
        if record:
            self._observer.record(record)
        for key in earlier:
            if await self._press_and_watch(key) or not await self._eyes.look() or self._facts.dialog != dialog:
                return
        await self._press(last)

    async def _follow(self, route: menus.Route, current: Finder) -> tuple[Dialog, Pick]:
        while key := route.next(dialog := await self._read(current)):
            await self._move(dialog, key)
        label = dialog.options[dialog.cursor or 0]
        return dialog, self._agent.pick(dialog, Answer("choice", choices=((label,),))) or Pick(label)

    async def _move_to(self, current: Finder, answer: Answer) -> tuple[Dialog, Pick]:
        for _ in range(MOST_MOVES):
            dialog = await self._read(current)
            if dialog.ticks and dialog.shortcuts and answer.verb != "deny":
                return await self._type_ticks(current, dialog, answer)
            if (pick := self._agent.pick(dialog, answer)) is None:
                raise RoostError("bad_answer", "the terminal's prompt offers no such answer", BY_HAND)
            if pick.label is None or (dialog.cursor is not None and dialog.options[dialog.cursor] == pick.label):
                return dialog, pick
            if dialog.cursor is None and not dialog.shortcuts:
                break
            await self._move_toward(dialog, dialog.options.index(pick.label))
        raise RoostError("not_taken", "the terminal's prompt does not follow the keys", BY_HAND)

    async def _type_ticks(self, current: Finder, dialog: Dialog, answer: Answer) -> tuple[Dialog, Pick]:
        """In a list whose boxes are ticked by typing their numbers."""
        wanted = tuple(menus.is_picked(dialog, row, answer) for row in range(len(dialog.options)))
        erasing = BACKSPACE * len(", ".join(dialog.shortcuts))  # a person may have begun another answer
        if any(dialog.ticks):
            await self._press_and_watch(erasing)
        for character in ",".join(compress(dialog.shortcuts, wanted)):  # several at once would count as a paste
            await self._read(current)
            await self._press_and_see(character.encode())
        if (dialog := await self._read(current)).ticks != wanted or not any(wanted):
            raise RoostError("not_taken", "the terminal's prompt does not follow the keys", BY_HAND)
        return dialog, Pick(dialog.options[wanted.index(True)])

    async def _move_toward(self, dialog: Dialog, option: int) -> None:
        if dialog.shortcuts:
            erasing = BACKSPACE * max(map(len, dialog.shortcuts))  # a person may have begun another answer
            first, *rest = (character.encode() for character in dialog.shortcuts[option])
            for keys in (erasing + first, *rest):  # several at once would count as a paste
                await self._press_and_see(keys)
            return
        await self._move(dialog, "down" if option > (dialog.cursor or 0) else "up")

    async def _move(self, dialog: Dialog, action: Action) -> None:
        for key in self._keymap_of(dialog).in_dialogs(action):
            if await self._press_and_watch(key):
                return

    def _keymap_of(self, dialog: Dialog) -> Keymap:
        return Keymap() if dialog.has_fixed_keys else self.keymap()

    async def _read(self, current: Finder) -> Dialog:
        if not await self._eyes.look() or (dialog := current()) is None:
            raise RoostError("not_taken", "the terminal is not showing that prompt, or a draft blocks it", BY_HAND)
        return dialog

    async def _press_and_see(self, keys: bytes) -> None:
        """For keys that change the screen's text, and perhaps not what roost makes of it."""
        before = self._eyes.text
        await self._press(keys)
        self._eyes.on_news()
        await self._until(lambda: self._eyes.text != before)

    async def _press_and_watch(self, keys: bytes) -> bool:
        before = self._facts.screen
        await self._press(keys)
        self._eyes.on_news()
        return await self._until(lambda: self._facts.screen != before)

    async def _press(self, keys: bytes, attempt: str = "", extent: Extent = "all") -> None:
        session = self._observer.session
        await self._services.tmux.write(session.facts.launch, session.terminal.pane or "", keys, attempt, extent)

    @contextlib.contextmanager
    def _warning(self) -> Iterator[None]:
        """Nobody waits for a chore, so its failure can only be logged."""
        try:
            yield
        except RoostError as error:
            log.warning("%s: %s", self._observer.session.spec.name, error)

    async def _until(self, probe: Callable[[], object], seconds: float = KEY_SHOWS_WITHIN) -> bool:
        return bool(await self._services.ledger.within(seconds, probe, self._observer.session.spec.id))

    def _tell(self, signal: OwnSignal) -> None:
        self._observer.collect([evidence.own(signal, clock.now())])

"""Pressing keys in one launch's pane, and waiting for their effect. The launch's `Keyboard` chooses the keys."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from roost.agents.keymap import Keymap
from roost.core.signals import Extent, KeysRead, OwnSignal
from roost.daemon import evidence
from roost.daemon.launch_keys import LaunchKeys
from roost.daemon.observer import Observer
from roost.daemon.screen_watcher import ScreenWatcher
from roost.daemon.services import Services
from roost.errors import RoostError

log = logging.getLogger(__name__)
# A key shows on the screen well within this. It also keeps two Escapes from counting as a double press.
KEY_SHOWS_WITHIN = 1.5
ATTEMPTS = 4


class KeyPresser:
    def __init__(self, services: Services, observer: Observer, screen: ScreenWatcher) -> None:
        self._services, self._observer, self._screen = services, observer, screen
        self._bindings = LaunchKeys(Path(services.home.launches, self._observer.facts.launch), observer.agent)

    def keymap(self) -> Keymap:
        """Read the user's current key bindings, and report if that changes whether a prompt can be submitted."""
        if self._observer.facts.ready and (pid := self._observer.session.terminal.pid):
            self._bindings.confirm(pid)
        keymap = self._bindings.current(self._services.ledger.session_records.memory(self._observer.session.spec.id))
        if (can_submit := bool(keymap.keys("submit"))) != self._observer.facts.can_submit:
            self.report(KeysRead(can_submit))
        return keymap

    async def press_and_await_text(self, keys: bytes) -> None:
        """Press keys once, and wait for the screen's text to change."""
        before = self._screen.text
        await self.press(keys)
        self._screen.refresh_soon()
        await self.until(lambda: self._screen.text != before)

    async def press_and_await_view(self, keys: bytes) -> bool:
        """Press keys once, and return whether the parsed screen changed in time."""
        before = self._observer.facts.screen
        await self.press(keys)
        self._screen.refresh_soon()
        return await self.until(lambda: self._observer.facts.screen != before)

    async def press(self, keys: bytes, attempt: str = "", extent: Extent = "all") -> None:
        session = self._observer.session
        await self._services.tmux.write(session.facts.launch, session.pane, keys, attempt, extent)

    @contextlib.contextmanager
    def logging_errors(self) -> Iterator[None]:
        """Log and suppress errors, for background actions that have no caller to report them to."""
        try:
            yield
        except RoostError as error:
            log.warning("%s: %s", self._observer.session.spec.name, error)

    async def until(self, probe: Callable[[], object], seconds: float = KEY_SHOWS_WITHIN) -> bool:
        return bool(await self._services.ledger.within(seconds, probe, self._observer.session.spec.id))

    def report(self, signal: OwnSignal) -> None:
        self._observer.collect([evidence.own(signal)])

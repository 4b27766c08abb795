"""Makes one try at each alert that the core wants on its way, and reports how each target fared."""

import asyncio
import sqlite3
from collections.abc import Callable, Mapping

from roost.alerts import Notifier
from roost.core.alerts import Alert, Unsent
from roost.daemon.services import Services

STORED_AGAIN_AFTER = 1.0
Record = Callable[[Mapping[str, bool]], None]


class AlertSender:
    def __init__(self, services: Services, notifier: Notifier) -> None:
        self._services, self._notifier = services, notifier
        self._trying: set[tuple[str, str]] = set()

    def send(self, session: str, alert: Alert, unsent: Unsent, record: Record) -> None:
        """Does nothing while the last try is under way."""
        if (session, alert.key) not in self._trying:
            self._trying.add((session, alert.key))
            self._services.spawn(self._try(session, alert, unsent, record))

    def withdraw(self, ask: str) -> None:
        self._services.spawn(self._notifier.withdraw(ask))

    async def _try(self, session: str, alert: Alert, unsent: Unsent, record: Record) -> None:
        try:
            results = await self._notifier.send(
                self._services.settings.refresh().alerts, session, alert, unsent.reached
            )
            # A machine with no desktop notifier will not gain one by being asked again.
            fared = {target: result.ok or result.is_missing for target, result in results.items()}
            while True:
                try:
                    return record(fared)
                except sqlite3.Error:  # on a full disk, giving up here would send it again at every step
                    await asyncio.sleep(STORED_AGAIN_AFTER)
        finally:
            self._trying.remove((session, alert.key))

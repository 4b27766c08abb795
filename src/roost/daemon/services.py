"""What every part of the daemon is given."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from roost.core.signals import Tick
from roost.daemon.ledger import Ledger
from roost.home import Home
from roost.settings import SettingsFile
from roost.store.damage import StoreError
from roost.system.clock import clock
from roost.system.tmux import Tmux
from roost.system.watching import Watcher

log = logging.getLogger(__name__)


@dataclass
class Services:
    home: Home
    settings: SettingsFile
    ledger: Ledger
    tmux: Tmux
    watcher: Watcher
    tools_url: str | None = None
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def tick(self) -> Tick:
        return Tick(self.settings.current.background_limit, clock.offset)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[object]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, StoreError):
            log.error("%s failed", task.get_coro(), exc_info=error)

"""Puts back the sockets and other working files that are deleted from roost's home, as by a cleaner of old files."""

import asyncio
import logging
import os
import sys
from collections.abc import Awaitable, Callable

from roost import files, waiting
from roost.daemon.runtime import Runtime
from roost.errors import RoostError
from roost.system import shim
from roost.system.clock import clock
from roost.system.daemon_lock import DaemonLock

log = logging.getLogger(__name__)
# Repairs wait this long, so that a command that is deleting many files, or the whole home, can finish.
REPAIRED_AFTER = 0.05
# Polling is used only without file events, or after a repair has failed.
POLL_INTERVAL = 1.0
Repair = Callable[[], Awaitable[None] | None]


class HomeRepair:
    def __init__(self, runtime: Runtime, lock: DaemonLock, *more: Repair) -> None:
        """`more` are further repairs. Each must do nothing while its file exists."""
        self._runtime, self._services, self._lock = runtime, runtime.services, lock
        own = (self._restore_spool, self._restore_command, runtime.hosts.drop_deleted_tunnels, self._restore_tmux)
        self._repairs: tuple[Repair, ...] = (lock.restore, clock.restore_file, *more, *own)
        self._failing: set[Repair] = set()
        self._deleted = asyncio.Event()

    async def run(self) -> None:
        """Run all repairs at the start, and after each deletion. Stop the daemon if the home itself is deleted."""
        while self._lock.has_home:
            self._deleted.clear()
            is_watching = self._watch()
            for repair in self._repairs:
                await self._attempt(repair)
            await waiting.at_most(None if is_watching and not self._failing else POLL_INTERVAL, self._deleted.wait())
            await asyncio.sleep(REPAIRED_AFTER)
        log.warning("%s has gone, so the daemon stops", self._services.home.path)
        self._runtime.stopping.set()

    def _watch(self) -> bool:
        if sys.platform != "linux":  # macOS would report every change in every worktree below the home
            return False
        home, watcher = self._services.home, self._services.watcher
        folders = (home.path, os.path.dirname(home.command))
        return all(watcher.listen(folder, self._on_deletion, only_deletions=True) for folder in folders)

    def _on_deletion(self, name: str) -> None:
        if not name.endswith(files.DRAFT_SUFFIX):  # a repair that fails deletes its draft, and must not wake itself
            self._deleted.set()

    async def _attempt(self, repair: Repair) -> None:
        try:
            if work := repair():
                await work
            self._failing.discard(repair)
        except Exception as error:
            if repair not in self._failing:
                is_a_bug = not isinstance(error, OSError | RoostError)
                log.warning("cannot put back a deleted file, and keeps trying: %s", error, exc_info=is_a_bug)
            self._failing.add(repair)

    def _restore_spool(self) -> None:
        spool = self._services.home.spool
        if not os.path.isdir(spool):
            os.mkdir(spool, 0o700)
            self._runtime.watches_spool = self._services.watcher.renew(spool)
            for live in self._runtime.live.values():  # their hooks and tripwires had nowhere to write
                live.screen.refresh_soon()

    def _restore_command(self) -> None:
        if shim.restore(self._services.home):
            self._services.watcher.renew(os.path.dirname(self._services.home.command))

    async def _restore_tmux(self) -> None:
        """Restore tmux's files and socket if a session is running. Otherwise the next tmux command does."""
        if self._runtime.live:
            self._services.tmux.write_files()
            if not os.path.exists(self._services.home.tmux_socket):
                await self._services.tmux.restore_socket()

"""Cleaning roost's home of launches that a killed daemon left behind, and of old records."""

import asyncio
import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from roost.daemon import launching
from roost.daemon.services import Services
from roost.store import damage, database, erasing, pruning
from roost.system import trash
from roost.system.clock import clock
from roost.system.tmux import TmuxError

log = logging.getLogger(__name__)
INTERVAL = 3600
BETWEEN_BATCHES = 0.01
ERASED_IN_A_BATCH = 50  # an ask can be hundreds of kilobytes
T = TypeVar("T")


def orphaned_launches(services: Services) -> list[str]:
    """Return the launches that belong to no session.

    Call this before serving any request, because a new launch has its files before it has a session.
    """
    current = {session.facts.launch for session in services.ledger.sessions.values()}
    return [launch for launch in services.ledger.launch_backups.launches() if launch not in current]


async def discard(services: Services, launches: Sequence[str]) -> None:
    for launch in launches:
        launching.delete_plan(services, launch)
    for launch in launches:
        with contextlib.suppress(TmuxError):  # the next daemon tries again
            if await services.tmux.is_running(launch):
                log.warning("no session owns the running tmux session %s, which is left alone", launch)
            else:
                await launching.discard(services, launch)


async def prune_regularly(services: Services, expire_log: Callable[[float], None]) -> None:
    limits = pruning.Retention()
    while True:
        now = time.time()
        expire_log(now)
        with contextlib.suppress(OSError):
            _delete_copies(services.home.database, before=now - limits.copy_age)
        with contextlib.suppress(OSError):
            await asyncio.to_thread(services.files.expire_uploads, now)
            for session in services.files.sessions_other_than(services.ledger.sessions):  # a crash left these
                await asyncio.to_thread(services.files.remove, session)
        with contextlib.suppress(sqlite3.Error):
            await _erase(services, before=now - limits.ask_age)
            find_cutoffs = partial(pruning.find_cutoffs, now=now, limits=limits, from_wall=clock.from_wall)
            cutoffs = await _read(services, find_cutoffs)
            while services.ledger.prune_some(cutoffs):  # noqa: ASYNC110 - it yields between batches, and waits for nothing
                await asyncio.sleep(BETWEEN_BATCHES)
        in_use = [folder for session in services.ledger.sessions.values() for folder in session.folders]
        await trash.expire(services.home.trash, time.time(), in_use)
        await asyncio.sleep(INTERVAL)


async def _erase(services: Services, before: float) -> None:
    rows = await _read(services, erasing.of_removed_sessions)
    rows += await _read(services, partial(erasing.older_than, wall_time=before, daemon_time=clock.from_wall(before)))
    for start in range(0, len(rows), ERASED_IN_A_BATCH):
        services.ledger.erase(rows[start : start + ERASED_IN_A_BATCH])
        await asyncio.sleep(BETWEEN_BATCHES)


def _delete_copies(path: str, before: float) -> None:
    damage.delete_quarantined(path, before)
    for copy in database.copies(path):
        if os.path.getmtime(copy) < before:
            os.unlink(copy)


async def _read(services: Services, reading: Callable[[sqlite3.Connection], T]) -> T:
    """Run a query in a thread, on its own connection. Cancelling this interrupts the query."""
    with damage.reader(services.home.database) as reader:
        work = asyncio.get_running_loop().run_in_executor(None, reading, reader)
        try:
            return await asyncio.shield(work)
        finally:
            reader.interrupt()
            await asyncio.gather(work, return_exceptions=True)

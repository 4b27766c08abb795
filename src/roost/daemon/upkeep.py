"""Tidying roost's home: what a killed daemon left behind, what has grown old, and what is damaged."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from roost.daemon import launching
from roost.daemon.services import Services
from roost.store import damage, pruning
from roost.system import trash
from roost.system.clock import clock
from roost.system.tmux import TmuxError

log = logging.getLogger(__name__)
INTERVAL = 3600
BETWEEN_BATCHES = 0.01
T = TypeVar("T")


def strays(services: Services) -> list[str]:
    """The launches of no session. Ask before any request is served, since a new one has its files first."""
    current = {session.facts.launch for session in services.ledger.sessions.values()}
    return [launch for launch in services.ledger.beside.launches() if launch not in current]


async def discard(services: Services, launches: Sequence[str]) -> None:
    for launch in launches:
        launching.withdraw(services, launch)
    for launch in launches:
        with contextlib.suppress(TmuxError):  # the next daemon tries again
            if await services.tmux.is_running(launch):
                log.warning("no session owns the running tmux session %s, which is left alone", launch)
            else:
                await launching.discard(services, launch)


async def prune_regularly(services: Services, expire_log: Callable[[float], None]) -> None:
    while True:
        expire_log(time.time())
        with contextlib.suppress(sqlite3.Error):
            surplus = await _read(
                services, partial(pruning.surplus, now=time.time(), limits=pruning.Limits(), from_wall=clock.from_wall)
            )
            while services.ledger.prune_some(surplus):  # noqa: ASYNC110 - it yields between batches, and waits for nothing
                await asyncio.sleep(BETWEEN_BATCHES)
        in_use = [session.spec.folder for session in services.ledger.sessions.values()]
        await trash.expire(services.home.trash, time.time(), in_use)
        await asyncio.sleep(INTERVAL)


async def find_damage(services: Services) -> str | None:
    return await _read(services, damage.in_any_page)


async def _read(services: Services, reading: Callable[[sqlite3.Connection], T]) -> T:
    """In a thread, which a daemon that is stopping cuts short."""
    with damage.reader(services.home.database) as database:
        work = asyncio.get_running_loop().run_in_executor(None, reading, database)
        try:
            return await asyncio.shield(work)
        finally:
            database.interrupt()
            await asyncio.gather(work, return_exceptions=True)

"""Tidying roost's home: what a killed daemon left behind, and what has grown old."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Sequence

from roost.daemon import launching
from roost.daemon.services import Services
from roost.store.damage import StoreError
from roost.system.tmux import TmuxError

log = logging.getLogger(__name__)
INTERVAL = 3600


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
        with contextlib.suppress(StoreError):
            services.ledger.prune(time.time())
        await asyncio.sleep(INTERVAL)

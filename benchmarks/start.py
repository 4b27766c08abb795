"""Measures the first command, which has to start the daemon."""

import contextlib
import shutil
import time

from roost.core.events import Event
from roost.store import database
from roost.store.journal import Journal
from support.world import World

from .cost import LS, timed
from .results import Figure, Heading

STARTS, ENTRIES = 10, 1_000_000
AT_MOST = 1500


def start():
    """Alternate between an empty journal and a full one. The daemon prunes it, so each start gets a fresh copy."""
    yield Heading("The first command, with no daemon")
    with World({}) as empty, World({}) as full:
        _write_journal(kept := full.root / "journal.db")
        times = {empty: [], full: []}
        for _ in range(STARTS):
            shutil.copy(kept, full.paths.database)
            for world, taken in times.items():
                taken.append(timed(world, LS))
                world.client.daemon_stop()
    yield Figure("with an empty journal", "ms", times[empty], median_at_most=AT_MOST)
    yield Figure(f"with {ENTRIES:,} entries", "ms", times[full], median_at_most=AT_MOST)


def _write_journal(path):
    event = Event(time.time(), "state", "working", "idle", "finished", "the turn is over and nothing is pending")
    with contextlib.closing(database.connect(str(path), database.migrations())) as connection, connection:
        for number in range(1000):
            Journal(connection).add_events(f"agent-{number}", [event] * (ENTRIES // 1000))

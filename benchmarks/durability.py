"""Measures what syncing to disk adds to a `send`, and how long a backup takes. It needs no agent."""

import contextlib
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from roost.core.outbox import Message, Outbox
from roost.core.signals import Evidence, Source
from roost.store import backup, damage, database
from roost.store.journal import Journal
from roost.store.sessions import SessionRecords
from support.scripted_session import FEATURES, Script

from .results import Figure, Heading, milliseconds

COMMITS, BACKUPS, LARGE_MIB = 300, 5, 128


def durability():
    """Measure in the current folder, because the system's temporary folder may be in memory."""
    yield Heading("Waiting for the disk")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        path = str(Path(folder, "roost.db").resolve())
        with contextlib.closing(database.connect(path, database.migrations())) as db:
            times = {True: [], False: []}
            for number in range(2 * COMMITS):
                times[is_durable := number % 2 == 0].append(_queue(db, f"message-{number}", is_durable))
            yield Figure("storing a message, with no sync", "ms", times[False])
            yield Figure("storing a message durably", "ms", times[True])
            yield Figure(f"a backup with {2 * COMMITS} messages", "ms", [_back_up(path) for _ in range(BACKUPS)])
            with db:
                pieces = [Evidence(0, Source.SCREEN, {"text": "x" * 2**15})] * (LARGE_MIB * 2**5)
                Journal(db).add_evidence("id", 0, pieces)
            yield Figure(f"a backup with {LARGE_MIB} MiB of evidence", "ms", [_back_up(path) for _ in range(BACKUPS)])


def _queue(db, id, is_durable):
    session, records = replace(Script().session, outbox=Outbox((Message(id, id, 2, "owner", 0),))), SessionRecords(db)
    began = time.perf_counter()
    with db if is_durable else db.unsynced():
        records.save(None, session)
        records.add_text(id, "go", None)
    return milliseconds(began, time.perf_counter())


def _back_up(path):
    with damage.reader(path) as source:
        began = time.perf_counter()
        backup.write(source, path, FEATURES)
        return milliseconds(began, time.perf_counter())

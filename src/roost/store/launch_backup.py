"""A small copy of each session in its launch's folder, from which it is recovered if the database is lost."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from roost import files
from roost.core.session import Session
from roost.core.signals import Json
from roost.store.tables import parser, to_json

FILE = "session.json"


@dataclass(frozen=True)
class LaunchRecord:
    session: Session
    memory: Json  # the collector's initial state, so that recovery rereads the agent's files from the launch


class LaunchRecords:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self.by_launch: dict[str, LaunchRecord] = {}
        for launch in self.launches():
            with contextlib.suppress(OSError, ValueError):
                self.by_launch[launch] = parser(LaunchRecord)((self._folder / launch / FILE).read_bytes())

    def launches(self) -> list[str]:
        """Returns the id of every launch that has a folder, whether or not it has a record."""
        return os.listdir(self._folder) if self._folder.is_dir() else []

    def keep(self, record: LaunchRecord) -> None:
        """Write the record if it has changed. A failed write is retried at the session's next step."""
        launch = record.session.facts.launch
        if record != self.by_launch.get(launch):
            with contextlib.suppress(OSError):
                files.write(self._folder / launch / FILE, to_json(record).encode())
                self.by_launch[launch] = record

    def was_removed(self, session: Session) -> bool:
        """Whether the session was removed, which deletes its record. An unreadable record still counts as present."""
        is_recorded = any(record.session.spec.id == session.spec.id for record in self.by_launch.values())
        return not is_recorded and not (self._folder / session.facts.launch / FILE).exists()

    def forget(self, session: str) -> None:
        for launch in [launch for launch, record in self.by_launch.items() if record.session.spec.id == session]:
            (self._folder / launch / FILE).unlink(missing_ok=True)
            with contextlib.suppress(FileNotFoundError):
                files.sync(self._folder / launch)  # or a power cut could bring the session back
            del self.by_launch[launch]

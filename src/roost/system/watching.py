"""Kernel file events, delivered on the event loop."""

import asyncio
import logging
import os
from collections.abc import Callable

from watchdog.events import (
    FileClosedEvent,
    FileDeletedEvent,
    FileModifiedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

log = logging.getLogger(__name__)
Listener = Callable[[str], None]


class Watcher(FileSystemEventHandler):
    """One kernel watch for each folder, however many listen to it: Linux gives a user only 128."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[str, ObservedWatch] = {}
        self._listeners: dict[str, set[Listener]] = {}

    def listen(self, folder: str, listener: Listener) -> bool:
        """Call the listener with the name of each file that changes. False when the folder cannot be watched."""
        folder = os.path.realpath(folder)
        if folder not in self._watches:
            if not os.path.isdir(folder):
                return False
            try:
                events: list[type[FileSystemEvent]] = [FileModifiedEvent, FileClosedEvent, FileDeletedEvent]
                self._watches[folder] = self._observer.schedule(self, folder, event_filter=events)
            except OSError as error:
                log.warning("cannot watch %s, so it is polled: %s", folder, error)
                return False
        self._listeners.setdefault(folder, set()).add(listener)
        return True

    def forget(self, listener: Listener) -> None:
        for folder, listeners in list(self._listeners.items()):
            listeners.discard(listener)
            if not listeners:
                del self._listeners[folder]
                self._observer.unschedule(self._watches.pop(folder))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: FileSystemEvent) -> None:
        self._loop.call_soon_threadsafe(self._tell, *os.path.split(os.fsdecode(event.src_path)))

    def _tell(self, folder: str, name: str) -> None:
        for listener in list(self._listeners.get(folder, ())):
            listener(name)

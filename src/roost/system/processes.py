"""Processes, told apart from later ones with the same id."""

import contextlib
import signal
from collections.abc import Iterable

import psutil


def find(pid: int | None, marker: str | None = None) -> psutil.Process | None:
    """The live process, if its command line holds the marker. A failed probe raises psutil.Error."""
    if pid is None:
        return None
    try:
        process = psutil.Process(pid)
        is_it = marker is None or any(marker in word for word in process.cmdline())
        return process if is_it and process.status() != psutil.STATUS_ZOMBIE else None
    except psutil.NoSuchProcess:
        return None


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def is_stopped(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def depth_below(pid: int, ancestor: int) -> int | None:
    """How many generations lie between the two, or None when one is not descended from the other."""
    with contextlib.suppress(psutil.Error, ValueError, OverflowError):
        return [parent.pid for parent in psutil.Process(pid).parents()].index(ancestor)
    return None


def children(process: psutil.Process, *, recursive: bool = False) -> list[psutil.Process]:
    try:
        return process.children(recursive)
    except psutil.Error:
        return []


def send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)

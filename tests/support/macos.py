"""macOS's documented differences from Linux, patched into a daemon that runs on Linux.

`pytest --as-macos` turns this on for every test, and the mark `as_macos` for one. Only the daemon is patched: tmux and
the agents are still Linux's, and the tests themselves still see Linux.
"""

import asyncio.selector_events
import collections
import contextlib
import errno
import fcntl
import os
import stat
import sys
import types

import psutil

VARIABLE = "ROOST_TEST_AS_MACOS"
FIFO_BYTES = 8192


def ask_for(world):
    """On a real Mac there is nothing to emulate."""
    if sys.platform == "linux":
        world.env |= {VARIABLE: "1", "BASH_COMPAT": "3.2"}


def emulate():
    """Call this in the daemon's process, after its imports."""
    _shrink_and_silence_fifos()
    _hide_proc()
    _limit_psutil()
    _drop_close_events()
    _call_it_darwin()


def _shrink_and_silence_fifos():
    """A named FIFO holds 8 KiB, and its writer gets no event when the reader closes it (python/cpython#145030)."""
    real_open, loop = os.open, asyncio.selector_events.BaseSelectorEventLoop
    add_reader, (reading, writing) = loop._add_reader, os.pipe()
    device_of_unnamed_pipes = os.fstat(reading).st_dev
    os.close(reading)
    os.close(writing)

    def is_named_fifo(descriptor):
        status = os.fstat(descriptor)
        return stat.S_ISFIFO(status.st_mode) and status.st_dev != device_of_unnamed_pipes

    def open_small(*args, **options):
        if is_named_fifo(descriptor := real_open(*args, **options)):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, FIFO_BYTES)
        return descriptor

    def add_reader_unless_fifo(self, descriptor, *args):
        return None if is_named_fifo(descriptor) else add_reader(self, descriptor, *args)

    os.open, loop._add_reader = open_small, add_reader_unless_fifo


def _hide_proc():
    """Only psutil may read /proc, in place of the system calls that it makes on macOS."""

    def refuse(event, args):
        if event in ("open", "os.listdir", "os.scandir") and str(args[0]).startswith("/proc"):
            frame = sys._getframe(1)
            while frame and not frame.f_globals["__name__"].startswith(("psutil", "watchdog", "roost")):
                frame = frame.f_back
            if frame and frame.f_globals["__name__"].startswith("roost"):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), args[0])

    sys.addaudithook(refuse)


def _limit_psutil():
    """The environment of a restricted process, or one that set its title, is empty. An open file has no mode."""
    environ, process_iter, home = psutil.Process.environ, psutil.process_iter, os.environ["HOME"]

    def this_tests_processes():
        """With no environment to go by, roost would take the agents of parallel tests for this user's."""
        for process in process_iter():
            with contextlib.suppress(psutil.Error):
                if environ(process).get("HOME") == home:
                    yield process

    psutil.process_iter = this_tests_processes
    psutil.Process.environ = lambda self: {}
    psutil.Process.open_files = without_modes(psutil.Process.open_files)


def without_modes(open_files):
    file = collections.namedtuple("popenfile", "path fd")
    return lambda process: [file(each.path, each.fd) for each in open_files(process)]


def _drop_close_events():
    """FSEvents does not report that a file was closed."""
    from watchdog.events import FileSystemEventHandler

    dispatch = FileSystemEventHandler.dispatch
    FileSystemEventHandler.dispatch = lambda self, event: event.event_type == "closed" or dispatch(self, event)


def _call_it_darwin():
    """Only for roost's own modules, since libraries would load parts that Linux lacks."""
    darwin = types.ModuleType("sys")
    darwin.platform, darwin.__getattr__ = "darwin", lambda name: getattr(sys, name)
    for name, module in list(sys.modules.items()):
        if name.startswith("roost.") and getattr(module, "sys", None) is sys:
            module.sys = darwin

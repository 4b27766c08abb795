"""Daemons that are forked from a process which has done their imports.

Importing costs a daemon more than most tests cost in all else. A world that is warmed still starts its daemons by
`python -m roost.serve`, but `hook/sitecustomize.py` hands that call to `server.py`, which runs the same `main`.

A forked daemon has the server's command line, limits, loaded modules and `/proc/PID/environ`. A test about any of
those is marked `cold_start`.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

FOLDER = Path(__file__).parent


class WarmStart:
    def __init__(self, socket, command):
        self._socket, self._command = socket, command

    def env(self, record):
        """What a world needs. The process group of each of its daemons is added to the file `record`."""
        return {"PYTHONPATH": str(FOLDER / "hook"), "WARM_START_SOCKET": self._socket, "WARM_START_RECORD": str(record)}

    def daemons(self, record):
        groups = set(map(int, record.read_text().split())) if record.exists() else set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(process.pid) in groups and process.cmdline() == self._command:
                    yield process


@contextlib.contextmanager
def serving():
    with tempfile.TemporaryDirectory(prefix="roost-warm-", dir="/tmp") as home:
        socket = os.path.join(home, "socket")
        command = [sys.executable, "-P", str(FOLDER / "server.py"), socket]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        env = {"HOME": home, "LANG": "C.UTF-8", "PYTHONPATH": str(FOLDER.parent.parent)}
        with subprocess.Popen(command, env=env, **pipes) as server:
            assert server.stdout.readline(), "the server for warm starts did not start"
            yield WarmStart(socket, command)

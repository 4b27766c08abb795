"""Daemons and `roost` commands that are forked from a process which has already done their imports.

Importing costs a daemon more than most tests cost in all else, and it is most of the cost of a command.

- A daemon is still started by `python -m roost.serve`, but `hook/sitecustomize.py` hands that call to `server.py`.
- `World.roost` hands its commands to a second, smaller `server.py`.

Either server runs the same `main` as a new Python would. A forked process has the server's command line, loaded
modules and `/proc/PID/environ`, so a test about any of those is marked `cold_start`.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

FOLDER = Path(__file__).parent
_SERVER = [sys.executable, "-P", str(FOLDER / "server.py")]
_KINDS = ("daemon", "command")


class WarmStart:
    def __init__(self, folder):
        self._folder = folder

    def env(self, record):
        """Return the variables that a world needs. The id of each forked process is added to the file `record`."""
        daemon = os.path.join(self._folder, "daemon")
        return {"PYTHONPATH": str(FOLDER / "hook"), "WARM_START_SOCKET": daemon, "WARM_START_RECORD": str(record)}

    def run(self, args, env, folder, stdin):
        """Run `roost ARGS` to its end, and return what `subprocess.run` would."""
        args = [os.fsdecode(arg) for arg in args]
        with contextlib.ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
            os.pwrite(streams[0].fileno(), stdin, 0)
            link = stack.enter_context(socket.socket(socket.AF_UNIX))
            link.connect(os.path.join(self._folder, "command"))
            socket.send_fds(link, [b"\n"], [stream.fileno() for stream in streams])
            link.sendall(json.dumps({"folder": str(folder), "env": env, "args": args}, default=str).encode())
            link.shutdown(socket.SHUT_WR)
            status = link.recv(16)
            assert status, f"roost {args} was killed"
            for stream in streams:
                stream.seek(0)
            return subprocess.CompletedProcess(args, int(status), streams[1].read(), streams[2].read())

    def forks(self, record):
        """Yield the daemons and commands that were forked for the world with this `record`, and still exist."""
        for pid in map(int, record.read_text().split()) if record.exists() else ():
            with contextlib.suppress(psutil.Error):
                if (process := psutil.Process(pid)).cmdline()[:-1] == [*_SERVER, self._folder]:
                    yield process


@contextlib.contextmanager
def serving():
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="roost-warm-", dir="/tmp"))
        env = {"HOME": folder, "LANG": "C.UTF-8", "PYTHONPATH": str(FOLDER.parent.parent)}
        options = {"env": env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        servers = [stack.enter_context(subprocess.Popen([*_SERVER, folder, kind], **options)) for kind in _KINDS]
        assert all(server.stdout.readline() for server in servers), "a server for warm starts did not start"
        yield WarmStart(folder)

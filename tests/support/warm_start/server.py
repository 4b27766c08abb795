"""`python server.py SOCKET`: fork a daemon for each caller, until standard input closes."""

import gc
import importlib
import json
import os
import select
import signal
import socket
import sys

from roost.serve import process
from support import macos

# Imported plainly, the MCP SDK builds its models here, once, and not in each daemon.
LOADED_ON_FIRST_USE = (
    "roost.api.tools",
    "roost.github.account",
    "roost.slack.bridge",
    "uvicorn.protocols.http.auto",
    "anyio._backends._asyncio",
)


def become_daemon(link):
    _, streams, *_ = socket.recv_fds(link, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with link, link.makefile("rb") as request:
        folder, env = json.load(request)
    os.setsid()
    with open(env["WARM_START_RECORD"], "a") as record:
        print(os.getpid(), file=record)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if macos.VARIABLE in env:
        macos.emulate()
    process.main()


def main():
    for module in LOADED_ON_FIRST_USE:
        importlib.import_module(module)
    gc.freeze()  # or each daemon's collector would copy every page
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
    print("ready", flush=True)
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        link, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return become_daemon(link)
        link.close()
    return None


main()

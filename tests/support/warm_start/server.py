"""`python server.py FOLDER KIND`: fork a daemon or a command for each caller, until standard input closes."""

import functools
import gc
import importlib
import json
import os
import resource
import select
import signal
import socket
import sys
import traceback

# A daemon loads these on first use. Imported here, the MCP SDK builds its models once and not in each daemon.
LOADED_ON_FIRST_USE = (
    "roost.api.tools",
    "roost.features.pulls.github.account",
    "roost.slack.bridge",
    "uvicorn.protocols.http.auto",
    "anyio._backends._asyncio",
)


def prepare_daemon():
    from roost.serve import process
    from roost.system import shim
    from support import macos

    for module in LOADED_ON_FIRST_USE:
        importlib.import_module(module)
    shim._zipped = functools.cache(shim._zipped)  # every daemon would build the same archive of the package
    shim._zipped()

    def run(link, request):
        link.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, request["open_files"])
        if macos.VARIABLE in os.environ:
            macos.emulate()
        process.main()

    return run


def prepare_command():
    from roost.cli import commands, main

    commands.full_parser()  # which imports every command's module

    def run(link, request):
        sys.argv[1:] = request["args"]
        try:
            main.main()
        except SystemExit as exit:
            status = exit.code or 0
        except Exception:
            traceback.print_exc()
            status = 1
        sys.stdout.flush()
        sys.stderr.flush()
        link.sendall(b"%d" % status)
        os._exit(0)

    return run


def take_callers_place(link):
    """Take on the caller's standard streams, folder and environment, and return its request."""
    _, streams, *_ = socket.recv_fds(link, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with link.makefile("rb") as file:
        request = json.load(file)
    os.setsid()
    with open(request["env"]["WARM_START_RECORD"], "a") as record:
        print(os.getpid(), file=record)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["env"])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return request


def serve(folder, kind):
    gc.disable()  # imports leave next to no garbage
    run = {"daemon": prepare_daemon, "command": prepare_command}[kind]()
    gc.freeze()  # or the collector of each fork would copy every page
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(os.path.join(folder, kind), family=socket.AF_UNIX)
    print("ready", flush=True)
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        link, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return run(link, take_callers_place(link))
        link.close()
    return None


serve(*sys.argv[1:])

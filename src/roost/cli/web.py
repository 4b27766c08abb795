"""`roost web`: turn the web board on or off, and open it in a browser."""

import os
import sys
from argparse import ArgumentParser, Namespace

from roost import Client
from roost.cli import output
from roost.cli.arguments import UsageError

_OPEN = "import sys, webbrowser; webbrowser.open(sys.argv[1])"


def web_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--no-open", action="store_true", help="only print the address, as --json does")
    parser.add_argument("--new-token", action="store_true", help="revoke the token, which logs every browser out")
    parser.add_argument("--off", action="store_true", help="turn the board off")
    parser.epilog = "It stays on across restarts of the daemon. The settings under [web] say where it listens."


def web(client: Client, args: Namespace) -> None:
    if args.off and args.new_token:
        raise UsageError("--new-token cannot be used with --off")
    board = client.web_off() if args.off else client.web(new_token=args.new_token)
    if args.json:
        output.json(board)
    elif board["one_time_url"] is None:
        output.say("The web board is off.")
    else:
        print(board["url"], flush=True)
        output.say("Whoever has this address can run commands as you. `roost web --new-token` revokes it.")
        if not args.no_open:
            open_in_browser(board["one_time_url"])


def open_in_browser(url: str) -> None:
    """Open a URL in the user's browser, unless there is no display.

    It uses a separate process, because some browsers block until they are closed.
    """
    import subprocess

    if sys.platform == "darwin" or any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")):
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-I", "-c", _OPEN, url]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)

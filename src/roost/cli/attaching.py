"""`roost attach` and `roost next`: connect this terminal to an agent's own."""

import os
import sys
from argparse import ArgumentParser, Namespace

from roost import Client, RoostError
from roost.cli import arguments, output
from roost.cli.arguments import UsageError


def attach_arguments(parser: ArgumentParser) -> None:
    arguments.add_session(parser, nargs="?", help="the session (default: the only one)")
    parser.epilog = "Press Ctrl-Q to detach. With --json, it only prints the command that would attach."


def attach(client: Client, args: Namespace) -> None:
    names = [session["name"] for session in client.ls()] if args.name is None else [args.name]
    if len(names) != 1:
        raise UsageError(f"name one of {output.one_line(', '.join(names))}" if names else "there is no session yet")
    attach_to(client, names[0], as_json=args.json)


def next_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Agents that are blocked come before unread answers."


def next(client: Client, args: Namespace) -> None:
    waiting = [session for session in client.ls() if session["move"] == "you"]
    waiting = [session for session in waiting if session["state"] != "exited" and session["reason"] != "unreachable"]
    if not waiting:
        raise RoostError("nobody_waiting", "no agent is waiting for you", "`roost ls` shows what they are doing.")
    attach_to(client, waiting[0]["name"], as_json=args.json)


def attach_to(client: Client, name: str, *, as_json: bool) -> None:
    """Replace this process with a tmux client attached to the session. With `as_json`, only print that command."""
    if as_json:
        output.json({"name": name, "command": client.attach_command(name)})
        return
    client.show(name)  # so that an unknown name is reported before a missing terminal
    require_terminal(f" to {name}")
    command = client.attach_command(name)
    sys.stdout.flush()
    # tmux refuses to nest while TMUX is set. Nesting is safe here, because roost has its own tmux server.
    os.execvpe(command[0], command, {key: value for key, value in os.environ.items() if key != "TMUX"})


def require_terminal(purpose: str = "") -> None:
    if not os.isatty(0):
        raise RoostError("no_terminal", f"attaching{purpose} needs a terminal", "Use `roost read --screen` instead.")

"""`roost restart`."""

from __future__ import annotations

from roost import RoostError
from roost.cli import arguments, output
from roost.cli.arguments import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views

_AWAITED = {
    "turn": "its turn has ended",
    "background": "its background work has ended",
    "draft": "the text in its input box has been sent or cleared",
}


def restart_arguments(parser: ArgumentParser) -> None:
    arguments.add_session(parser)
    arguments.add_argument_changes(parser)
    parser.add_argument("--now", action="store_true", help="end the running turn, and do not wait for it")
    parser.add_argument("--no-wait", action="store_true", help="return at once; the restart still happens")
    arguments.add_timeout_flag(parser)
    parser.add_argument("--cancel", action="store_true", help="give up a restart that is still waiting")


def restart(client: Client, args: Namespace) -> None:
    changes = arguments.argument_changes(args)
    if args.cancel and (args.now or any(changes.values())):
        raise UsageError("--cancel cannot be combined with what a restart is to do")
    if args.cancel:
        session = client.cancel_restart(args.name)
        return output.json(session) if args.json else output.say(f"No restart of {args.name} is waiting now.")
    session = client.restart(args.name, now=args.now, wait=False, **changes)
    _explain(session)
    if args.no_wait:
        return output.json(session) if args.json else None
    try:
        session = client.wait_restart(args.name, timeout=args.timeout)
    except RoostError as error:
        if error.code == "timeout":
            error.hint = f"The restart will still happen. `roost restart {args.name} --cancel` gives it up."
        raise
    summary = f"{session['name']} has been restarted, and {output.state_phrase(session)}."
    return output.json(session) if args.json else output.say(summary)


def _explain(session: views.Session) -> None:
    """Say what the restart waits for, and which background work it will end."""
    name, hold = session["name"], session["restart"] and session["restart"]["hold"]
    if hold and hold["reason"] in _AWAITED:
        output.say(f"{name} will be restarted once {_AWAITED[hold['reason']]}, even if you leave this command.")
        output.say(f"`roost restart {name} --now` does not wait, and `roost restart {name} --cancel` gives it up.")
    for task in session["background"]:
        if not hold or task["kind"] == "shell" or not task["holds"]:
            output.say(f"The restart ends its background work: {output.one_line(task['description'], 120)}")

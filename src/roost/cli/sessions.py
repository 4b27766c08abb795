"""Starting, attaching to and ending sessions."""

from __future__ import annotations

import os
import sys

from roost import RoostError
from roost.cli import arguments, output
from roost.cli.arguments import Exit, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views


# Starting an agent takes a core for about a second.
RESUMED_AT_ONCE = 3


def new_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="where it works (here)")
    arguments.launch(parser)
    parser.add_argument("--prompt", metavar="TEXT", help="its first prompt, or - to read standard input")
    parser.add_argument("--attach", action="store_true", help="attach once it has started")
    parser.add_argument("--slack", action="store_true", help="give it a private Slack channel")
    tree = parser.add_argument_group("worktree")
    about = "work in a new worktree of DIR's repository, on a new or existing branch (roost-NAME)"
    tree.add_argument("--worktree", nargs="?", const=True, default=False, metavar="BRANCH", help=about)
    tree.add_argument("--base", metavar="REF", help="what a new branch is cut from (HEAD)")
    tree.add_argument("--copy", action="append", metavar="PATTERN", help="ignored files to copy in, such as .env")
    tree.add_argument("--setup", metavar="COMMAND", help="run this in it before the agent starts")


def new(client: Client, args: Namespace) -> None:
    if args.attach:
        _require_terminal()
    prompt = None if args.prompt is None else arguments.text(args.prompt)
    tree = {option: getattr(args, option) for option in ("base", "copy", "setup") if getattr(args, option) is not None}
    if tree and args.worktree is False:
        raise UsageError("--base, --copy and --setup go with --worktree")
    options = tree | arguments.launch_options(args)
    session = client.new(args.folder, prompt=prompt, worktree=args.worktree, slack=args.slack, **options)
    name, worktree = session["name"], session["worktree"]
    if worktree and worktree["skipped_setup"]:
        command = output.one_line(worktree["skipped_setup"], 200)
        output.warn(f"the repository is not trusted, so its set-up command was not run (--trust runs it): {command}")
    if args.json:
        output.json(session)
    else:
        print(name)
        if worktree:
            output.say(f"Its worktree is {output.folder(session['folder'])}, on the branch {worktree['branch']}.")
        if args.slack:
            output.say("Its channel is on its way to your Slack. `roost slack ls` says why if it does not come.")
        step = "`roost answer`" if session["asks"] else f"`roost send {name} TEXT`"
        output.say(f"{name} {output.is_in(session)}. Next: {step} or `roost attach {name}`.")
    if args.attach:
        _attach(client, name, as_json=False)


def resume_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser, "names", nargs="*")
    parser.add_argument("--all", action="store_true", help="every session that crashed or was lost, as in a reboot")


def resume(client: Client, args: Namespace) -> int:
    from concurrent.futures import ThreadPoolExecutor

    def attempt(name: str) -> views.Session | None:
        try:
            return client.resume(name)
        except RoostError as error:
            output.error(error)
            return None

    if bool(args.names) == args.all:
        raise UsageError("name the sessions, or give --all")
    named = list(dict.fromkeys(args.names))
    names = named or [s["name"] for s in client.ls() if s["exit"] and s["reason"] in ("crashed", "lost")]
    with ThreadPoolExecutor(RESUMED_AT_ONCE) as pool:
        resumed = [session for session in pool.map(attempt, names) if session]
    if args.json:
        output.json(resumed)
    else:
        output.say("\n".join(f"{s['name']} {output.is_in(s)}." for s in resumed) or "Nothing was resumed.")
    return Exit.DONE if len(resumed) == len(names) else Exit.ERROR


def attach_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
    parser.epilog = "Ctrl-Q comes back. With --json, it prints the command that attaches instead."


def attach(client: Client, args: Namespace) -> None:
    _attach(client, args.name, as_json=args.json)


def next_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Agents that are blocked come before unread answers."


def next(client: Client, args: Namespace) -> None:
    waiting = [session for session in client.ls() if session["move"] == "you"]
    waiting = [session for session in waiting if session["state"] != "exited" and session["reason"] != "unreachable"]
    if not waiting:
        raise RoostError("nobody_waiting", "no agent is waiting for you", "`roost ls` shows what they are doing.")
    _attach(client, waiting[0]["name"], as_json=args.json)


def _attach(client: Client, name: str, *, as_json: bool) -> None:
    if as_json:
        output.json({"name": name, "command": client.attach_command(name)})
        return
    client.show(name)
    _require_terminal(f" to {name}")
    command = client.attach_command(name)
    sys.stdout.flush()
    # tmux refuses to nest while TMUX is set, but this is another server than the one around it.
    os.execvpe(command[0], command, {key: value for key, value in os.environ.items() if key != "TMUX"})


def _require_terminal(purpose: str = "") -> None:
    if not os.isatty(0):
        raise RoostError("no_terminal", f"attaching{purpose} needs a terminal", "`roost read --screen` needs none.")


def read_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
    parser.add_argument("--screen", action="store_true", help="print the screen instead")


def read(client: Client, args: Namespace) -> None:
    text = client.read(args.name, screen=args.screen)
    if args.json:
        output.json({"name": args.name, "text": text})
    elif text is None:
        output.say(f"{args.name} has not answered yet.")
    else:
        output.answer(text)


def interrupt_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)


def interrupt(client: Client, args: Namespace) -> None:
    _report(client.interrupt(args.name), args)


def dismiss_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)


def dismiss(client: Client, args: Namespace) -> None:
    _report(client.dismiss(args.name), args)


def stop_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)


def stop(client: Client, args: Namespace) -> None:
    _report(client.stop(args.name), args)


def rm_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
    parser.add_argument(
        "-f", "--force", action="store_true", help="first stop it, and save under a ref what would be lost"
    )


def rm(client: Client, args: Namespace) -> None:
    session = client.rm(args.name, force=args.force)
    if args.json:
        return output.json(session)
    notes = [f"{args.name} is removed."]
    if saved := session["saved"]:
        notes.append(f"Its work is saved as {saved['ref']}. To get it back as a branch:\n  {saved['command']}")
    if session["kept_branch"]:
        notes.append(f"The branch {session['kept_branch']} is kept.")
    if session["kept_folder"]:
        notes.append(f"{session['kept_folder']} is kept: git does not know it as the worktree that roost made.")
    return output.say("\n".join(notes))


def _report(session: views.Session, args: Namespace) -> None:
    output.json(session) if args.json else output.say(f"{session['name']} {output.is_in(session)}.")

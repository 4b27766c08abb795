"""`roost diff` and `roost trash`: what a session has changed, and the worktrees of removed sessions."""

from __future__ import annotations

import base64
import sys

from roost.cli import arguments, output
from roost.cli.arguments import ExitStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views

_DIFF_COLOURS = {"+": "32", "-": "31", "@": "36", "d": "1"}


def diff_arguments(parser: ArgumentParser) -> None:
    arguments.add_session(parser)
    parser.add_argument("--stat", action="store_true", help="list the files instead")
    parser.epilog = "Commits, uncommitted changes and new files are all included."


def diff(client: Client, args: Namespace) -> int:
    found = client.diff(args.name, stat=args.stat)
    if args.json:
        output.json(found)
    elif not found["text"]:
        output.say(f"{args.name} has changed nothing, apart from any files that git ignores.")
    elif sys.stdout.isatty():
        for line in found["text"].removesuffix("\n").split("\n"):
            print(output.styled(output.escape_controls(line), _DIFF_COLOURS.get(line[:1])))
    else:
        sys.stdout.buffer.write(base64.b64decode(found["base64"]) if found["base64"] else found["text"].encode())
    if found["truncated"]:
        base = found["base"][:12]
        output.say(f"The diff is cut off at 8 MiB. `git diff {base}` in {args.name}'s folder has the rest.")
    return ExitStatus.ERROR if found["truncated"] else ExitStatus.DONE


def trash_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--empty", nargs="*", metavar="ID", help="permanently delete these entries (default: all)")
    parser.epilog = "An entry is an ordinary folder: copy what you need from it. It is deleted after 14 days."


def trash(client: Client, args: Namespace) -> None:
    entries = client.trash() if args.empty is None else client.empty_trash(args.empty or None)
    if args.json:
        output.json(entries)
    elif not entries:
        output.say("The trash is empty.")
    elif args.empty is None:
        output.table(("ID", "REMOVED", "KEPT UNTIL", "SIZE", "FOLDER"), [_row(entry) for entry in entries])
    else:
        size = _size(sum(entry["bytes"] or 0 for entry in entries))
        output.say(f"Deleted {output.count(len(entries), 'worktree')} ({size}).")


def _row(entry: views.TrashEntry) -> tuple[str, ...]:
    return (
        output.one_line(entry["id"]),
        f"{output.age(entry['removed_at'])} ago",
        output.day(entry["expires_at"]),
        "?" if entry["bytes"] is None else _size(entry["bytes"]),
        output.folder(entry["path"]),
    )


def _size(count: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count / 1000:.1f} kB"

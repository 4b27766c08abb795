"""`roost diff`."""

from __future__ import annotations

import base64
import sys

from roost.cli import arguments, output
from roost.cli.arguments import Exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client

_COLOURS = {"+": "32", "-": "31", "@": "36", "d": "1"}


def diff_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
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
            print(output.styled(output.inert(line), _COLOURS.get(line[:1])))
    else:
        sys.stdout.buffer.write(base64.b64decode(found["base64"]) if found["base64"] else found["text"].encode())
    if found["truncated"]:
        output.say(
            f"The diff is cut off at 8 MiB. `git diff {found['base'][:12]}` in {args.name}'s folder has the rest."
        )
    return Exit.ERROR if found["truncated"] else Exit.DONE

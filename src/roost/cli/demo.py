"""`roost demo`."""

from __future__ import annotations

from roost.cli.web import open_in_browser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client


def demo_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stand-in", action="store_true", help="use the stand-in agent even if a real one is installed"
    )
    parser.add_argument("--web", action="store_true", help="show the web board")


def demo(client: Client, args: Namespace) -> int:
    from roost.rehearsal import demo

    return demo.run(stand_in=args.stand_in, as_json=args.json, browse=open_in_browser if args.web else None)

"""`mcp` and `skill`: roost for other programs' models."""

from __future__ import annotations

from roost.cli import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client


def mcp_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Give an MCP client this as the command of a stdio server. Sessions under roost need none."


def mcp(client: Client, args: Namespace) -> None:
    from roost.cli import mcp_tools

    mcp_tools.server().run()


def skill_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It is a SKILL.md, and reads well in an AGENTS.md too."


def skill(client: Client, args: Namespace) -> None:
    from importlib import resources

    text = resources.files(__package__).joinpath("skill.md").read_text("utf-8")
    output.json({"text": text}) if args.json else print(text, end="")

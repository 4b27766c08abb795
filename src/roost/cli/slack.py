"""`roost slack`: set up the Slack app, and link sessions to channels."""

from __future__ import annotations

from roost.cli import arguments, diagnostics, output
from roost.cli.arguments import ExitStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from roost import Client
    from roost.views.slack import SlackLink

VERBS = {
    "manifest": "print the manifest from which to create the Slack app",
    "check": "verify the settings, the tokens and their scopes",
    "link": "give a session a private channel, or a new one in place of one that is lost",
    "unlink": "archive a session's channel; the session keeps running",
    "ls": "list the sessions that have a channel",
}


def manifest(client: Client, args: Namespace) -> None:
    from roost.slack.manifest import MANIFEST

    output.json(MANIFEST)


def check(client: Client, args: Namespace) -> int:
    return diagnostics.report_checks(client.slack_check(), args)


link_arguments = unlink_arguments = arguments.add_session


def link(client: Client, args: Namespace) -> int:
    made = client.slack_link(args.name)
    if args.json:
        output.json(made)
    elif made["channel"]:
        print(f"#{made['channel_name']}")
    if made["problem"]:
        output.warn(made["problem"])
    if not made["channel"]:
        output.say("There is no channel yet. roost keeps trying, and `roost slack ls` shows when there is.")
    return ExitStatus.DONE if made["channel"] else ExitStatus.ERROR


def unlink(client: Client, args: Namespace) -> None:
    ended = client.slack_unlink(args.name)
    output.json(ended) if args.json else output.say(f"The channel of {args.name} is being archived.")


def ls(client: Client, args: Namespace) -> None:
    header = ("NAME", "CHANNEL", "SHARED WITH", "UNPOSTED", "PROBLEM")
    output.listing(client.slack_links(), args.json, header, _row, "No channels. Add one with `roost slack link NAME`.")


def _row(link: SlackLink) -> tuple[str, ...]:
    channel = f"#{link['channel_name']}" if link["channel"] else "none yet"
    problem = output.one_line(link["problem"] or "", 300)
    return link["session"], channel, ", ".join(link["collaborators"]), str(link["unposted"]), problem

"""`pr` and `diff`."""

from __future__ import annotations

import sys

from roost.cli import arguments, output
from roost.cli.arguments import Exit, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client
    from roost.views.pulls import Comment, PullProblem, PullRequest, PullRequests

_OPTIONS = {"url": ("link", "unlink", "merge"), "off": ("follow",), "head": ("merge",), "method": ("merge",)}
# With more than this, the checks that need no attention are only counted.
CHECKS_LISTED = 12
_DIFF_COLOURS = {"+": "32", "-": "31", "@": "36", "d": "1"}


def pr_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["show", "link", "unlink", "follow", "merge"])
    arguments.session(parser)
    parser.add_argument("url", nargs="?", metavar="URL", help="what to link or unlink, or which of several to merge")
    parser.add_argument("--off", action="store_true", help="with follow: stop")
    parser.add_argument("--head", metavar="COMMIT", help="with merge: only this one (the last that was shown as ready)")
    parser.add_argument("--method", choices=["merge", "squash", "rebase"], help="with merge: how (as GitHub offers)")
    parser.epilog = "`follow` tells the agent of failed checks, review comments and conflicts."


def pr(client: Client, args: Namespace) -> None:
    for option, actions in _OPTIONS.items():
        if getattr(args, option) not in (None, False) and args.action not in actions:
            raise UsageError(f"{'a URL' if option == 'url' else '--' + option} goes with {' or '.join(actions)}")
    if args.action in ("link", "unlink") and args.url is None:
        raise UsageError(f"give the URL of the pull request to {args.action}")
    pulls = {
        "show": lambda: client.pr_show(args.name),
        "link": lambda: client.pr_link(args.name, args.url),
        "unlink": lambda: client.pr_unlink(args.name, args.url),
        "follow": lambda: client.pr_follow(args.name, off=args.off),
        "merge": lambda: client.pr_merge(args.name, args.url, head=args.head, method=args.method),
    }[args.action]()
    if args.json:
        return output.json(pulls)
    if args.action == "follow":
        told = "will be" if pulls["following"] else "will not be"
        output.say(f"{args.name} {told} told of failed checks, review comments and conflicts.")
    for number, pull in enumerate(pulls["pull_requests"]):
        if args.action == "show":
            print("\n" * bool(number) + output.styled(output.one_line(pull["title"], 200), "1"))
            output.table((), [(label, output.one_line(text, 500)) for label, text in _rows(pulls, pull)])
        else:
            why = "".join(f" ({output.one_line(obstacle['detail'])})" for obstacle in pull["obstacles"][:1])
            print(output.pull_request(pull) + why)
    problem = pulls["problem"]
    if problem and problem not in (pull["problem"] for pull in pulls["pull_requests"]):
        lead = "There may be others" if pulls["pull_requests"] else f"{args.name} has no pull request"
        output.say(f"{lead}: {_problem(problem)}")
    return None


def _rows(pulls: PullRequests, pull: PullRequest) -> list[tuple[str, str]]:
    rows = [
        ("url", pull["url"] + (" (linked)" if pull["linked"] else "")),
        ("status", f"{pull['status']}, as read {output.age(pull['observed_at'])} ago"),
        *([("not refreshed", _problem(pull["problem"]))] if pull["problem"] else []),
        ("head", f"{pull['head'][:12]}, from {pull['branch']} into {pull['base']}"),
        *(("in the way", obstacle["detail"]) for obstacle in pull["obstacles"]),
        *(("given up on", about) for about in pull["given_up"]),
        *_checks(pull),
        *(("review", f"{review['verdict'].replace('_', ' ')} by {_said(review)}") for review in pull["reviews"]),
        *(("review", f"asked of {reviewer}") for reviewer in pull["reviewers"]),
    ]
    for thread in pull["threads"]:
        rows.append(("thread", thread["path"] + (f":{thread['line']}" if thread["line"] else "")))
        rows += [("", _said(comment)) for comment in thread["comments"]]
    return [*rows, ("following", "yes" if pulls["following"] else "no")]


def _checks(pull: PullRequest) -> list[tuple[str, str]]:
    rows = []
    for state in ("failed", "pending", "passed", "skipped"):
        checks = [check for check in pull["checks"] if check["state"] == state]
        if checks and state in ("passed", "skipped") and len(pull["checks"]) > CHECKS_LISTED:
            rows.append(("check", f"{state:8} {output.count(len(checks), 'check')}"))
            continue
        for check in checks:
            notes = [
                " (required)" if check["required"] else "",
                f"  {check['url']}" * bool(check["url"] and state == "failed"),
            ]
            rows.append(("check", f"{state:8} {check['name']}{''.join(notes)}"))
    return rows or [("check", "none")]


def _said(comment: Comment) -> str:
    return comment["author"] + (f": {output.one_line(comment['body'], 200)}" if comment["body"] else "")


def _problem(problem: PullProblem) -> str:
    until = f", until {output.clock(problem['retry_at'])}" if problem["retry_at"] else ""
    return f"{problem['message'].rstrip('.')}{until}. {problem['hint']}".strip()


def diff_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
    parser.add_argument("--stat", action="store_true", help="list the files instead")
    parser.epilog = "Commits, uncommitted changes and new files are all included."


def diff(client: Client, args: Namespace) -> int:
    found = client.diff(args.name, stat=args.stat)
    if args.json:
        output.json(found)
    elif not found["text"]:
        output.say(f"{args.name} has changed nothing.")
    elif sys.stdout.isatty():
        for line in found["text"].removesuffix("\n").split("\n"):
            print(output.styled(output.inert(line), _DIFF_COLOURS.get(line[:1])))
    else:
        sys.stdout.write(found["text"])
    if found["truncated"]:
        output.say(
            f"The diff is cut off at 8 MiB. `git diff {found['base'][:12]}` in {args.name}'s folder has the rest."
        )
    return Exit.ERROR if found["truncated"] else Exit.DONE

"""`roost archive`, and the list that `roost ls --archived` prints."""

from __future__ import annotations

from roost import RoostError
from roost.cli import arguments, hosts, output, sessions, several
from roost.cli.arguments import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views


def archive_arguments(parser: ArgumentParser) -> None:
    arguments.add_session(parser, "names", nargs="*", help="the sessions")
    parser.add_argument("--exited", action="store_true", help="every session that has exited")
    parser.add_argument("--merged", action="store_true", help="every session at rest whose work is merged")
    parser.add_argument("-f", "--force", action="store_true", help="save uncommitted work, instead of refusing")
    parser.epilog = several.EPILOG


def archive(client: Client, args: Namespace) -> int:
    def archive_one(name: str) -> None:
        session = client.archive(name, force=args.force)
        if args.json:
            return output.json(session)
        output.say(
            "\n".join([f"{name} is archived. `roost resume {name}` brings it back.", *sessions.leftover_notes(session)])
        )
        return sessions.report_cancelled(session)

    def is_chosen(session: views.Session) -> bool:
        return (args.exited and session["state"] == "exited") or (args.merged and _is_merged(client, session))

    if bool(args.names) == (args.exited or args.merged):
        raise UsageError("name the sessions, or give --exited or --merged")
    names = args.names or [session["name"] for session in client.ls() if is_chosen(session)]
    if not names and not args.json:
        output.say("There is nothing to archive.")
    return several.for_each(names, args, archive_one)


def _is_merged(client: Client, session: views.Session) -> bool:
    if session["pull_requests"] or not session["worktree"]:
        return session["status"] == "merged"
    try:
        return client.is_merged(session["name"])
    except RoostError as error:
        output.warn(f"{session['name']} is left as it is: {error.message}")
        return False


def print_list(client: Client, archived: list[views.Session], as_json: bool, *, is_filtered: bool) -> None:
    header = ("NAME", "ARCHIVED", "TURNS", "BRANCH", "FOLDER")
    if_empty = "No archived session matches." if is_filtered else "No sessions are archived."
    output.listing(archived, as_json, header, _row, if_empty)
    hosts.warn_of_missing_hosts(client)


def _row(session: views.Session) -> tuple[str, ...]:
    worktree, age = session["worktree"], output.age(session["archived_at"] or 0)
    branch, folder = session["branch"] or "-", worktree["repository"] if worktree else session["folder"]
    return session["name"], f"{age} ago", str(session["usage"]["turns"]), output.one_line(branch), output.folder(folder)

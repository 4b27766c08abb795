"""`roost host`: add, list and remove the other machines whose sessions roost follows."""

from __future__ import annotations

from roost.cli import arguments, output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client
    from roost.views.hosts import Host

VERBS = {
    "add": "follow the roost of another machine, over SSH",
    "ls": "list the hosts, and whether each is connected",
    "rm": "stop following a host; its agents keep running",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="its sessions will be NAME/SESSION")
    parser.add_argument("destination", metavar="DESTINATION", help="as for ssh, such as me@box")
    parser.epilog = "Options after -- go to ssh. ssh must log in without a prompt, and roost must be installed there."


def add(client: Client, args: Namespace) -> None:
    host = client.host_add(args.name, args.destination, args.passed_on)
    if args.json:
        return output.json(host)
    sessions = output.count(host["sessions"], "session")
    return output.say(f"{args.name} is connected, with {sessions}. Next: `roost new DIR --host {args.name}`.")


def ls(client: Client, args: Namespace) -> None:
    header = ("HOST", "DESTINATION", "SESSIONS", "CONNECTION", "PROBLEM")
    output.listing(client.hosts(), args.json, header, _row, "No hosts. Add one with `roost host add`.")


def _row(host: Host) -> tuple[str, ...]:
    connection = "connected" if host["connected"] else f"last heard {output.age(host['last_contact'])} ago"
    problem = output.one_line(host["problem"]["message"], 300) if host["problem"] else ""
    return host["name"], host["destination"], str(host["sessions"]), connection, problem


def rm_arguments(parser: ArgumentParser) -> None:
    arguments.add_host(parser, "name", metavar="NAME", help="the host")


def rm(client: Client, args: Namespace) -> None:
    host = client.host_rm(args.name)
    output.json(host) if args.json else output.say(f"{args.name} is removed. Its agents keep running.")


def warn_of_missing_hosts(client: Client) -> None:
    """Name the hosts that had no part in a search or in the list of archived sessions."""
    for host in client.hosts():
        if not host["connected"]:
            output.warn(f"{host['name']} is left out, because it is not connected")
        elif (host["version"] or "").startswith("0.1."):
            output.warn(f"{host['name']} is left out, because it has roost {host['version']}")

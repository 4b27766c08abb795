"""The commands for finding out why something happened: `events`, `explain`, `trace` and `doctor`."""

from __future__ import annotations

from roost import RoostError
from roost.cli import arguments, output
from roost.cli.arguments import ExitStatus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views


def events_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-f", "--follow", action="store_true", help="print new events as they happen")
    parser.add_argument("--since", type=int, metavar="ID", help="every event after this one")
    parser.add_argument("--all", action="store_true", help="include asks, messages, goals, teams, renames and removals")


def events(client: Client, args: Namespace) -> None:
    kinds = (
        "state",
        "status",
        *(("ask", "message", "goal", "task", "team", "renamed", "archived", "removed") if args.all else ()),
    )
    if args.json and not args.follow:
        return output.json(client.events(since=args.since, kinds=kinds))
    for event in (client.follow if args.follow else client.events)(since=args.since, kinds=kinds):
        if args.json:
            output.json_line(event)
        else:
            what = event["session"] + (f" {event['kind']} {event['subject']}" if event["subject"] else "")
            now = output.state(event) + ("" if event["status"] == event["state"] else f", {event['status']}")
            change = f"{event['previous'] or 'new'} -> {event['status'] if event['kind'] == 'status' else now}"
            line = f"{event['id']}  {output.time_of_day(event['at'])}  {what}  {change}: {event['cause']}"
            print(output.one_line(line, 1000), flush=True)
    return None


explain_arguments = arguments.add_session


def explain(client: Client, args: Namespace) -> None:
    explanation = client.explain(args.name)
    if args.json:
        return output.json(explanation)
    print(f"{args.name} {output.state_phrase(explanation)} because {explanation['rule']}.")
    if explanation["obstacle"] not in (None, explanation["state"]):
        print(f"It cannot take a prompt: {explanation['obstacle']}.")
    for problem in explanation.get("keys", ()):  # an older roost on another host leaves them out
        print(f"Keys: {problem}")
    print()
    return output.table(("SOURCE", "AGE", "LAST REPORTED"), [_source_row(source) for source in explanation["sources"]])


def _source_row(source: views.SourceWord) -> tuple[str, ...]:
    said = "; ".join(filter(None, [source["said"], source["problem"] and f"problem: {source['problem']}"]))
    age = "-" if source["age"] is None else output.duration(source["age"])
    return source["source"], age, output.one_line(said or "nothing yet", 200)


def trace_arguments(parser: ArgumentParser) -> None:
    arguments.add_session(parser)
    parser.add_argument("--unredacted", action="store_true", help="keep prompts, answers, commands and paths")


def trace(client: Client, args: Namespace) -> None:
    lines = client.trace(args.name, redact=not args.unredacted)
    for line in [lines] if args.json else lines:
        output.json_line(line)


def doctor_arguments(parser: ArgumentParser) -> None:
    trying = "instead, try these agents (default: all installed) with your keys and display settings, in a scratch home"
    parser.add_argument("--rehearse", nargs="*", metavar="AGENT", help=trying)


def doctor(client: Client, args: Namespace) -> int:
    if args.rehearse is not None:
        from roost.cli import rehearse

        return rehearse.run(args.rehearse, args.json)
    try:
        daemon = client.daemon_start()
        detail = f"roost {daemon['version']}, process {daemon['pid']}, in {daemon['home']}"
        return report_checks([{"name": "daemon", "ok": True, "detail": detail, "hint": ""}, *client.doctor()], args)
    except RoostError as error:
        return report_checks([{"name": "daemon", "ok": False, "detail": error.message, "hint": error.hint}], args)


def report_checks(checks: list[views.Check], args: Namespace) -> int:
    """Print checks as a table and return the exit status. `alerts test` and `slack check` use this too."""
    if args.json:
        output.json(checks)
    else:
        rows = []
        for check in checks:
            rows.append((_verdict(check), check["name"], output.one_line(check["detail"], 500)))
            rows += [("", "", check["hint"])] if check["hint"] else []
        output.table((), rows)
    return ExitStatus.DONE if all(check["ok"] for check in checks) else ExitStatus.ERROR


def _verdict(check: views.Check) -> str:
    return "off" if check.get("off") else "ok" if check["ok"] else "failed"

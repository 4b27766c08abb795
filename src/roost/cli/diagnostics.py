"""Commands about roost itself."""

from __future__ import annotations

from roost import RoostError
from roost.cli import arguments, output
from roost.cli.arguments import Exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views


def events_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-f", "--follow", action="store_true", help="print new events as they happen")
    parser.add_argument("--since", type=int, metavar="ID", help="every event after this one")
    parser.add_argument("--all", action="store_true", help="include asks, messages, goals, teams and removals")


def events(client: Client, args: Namespace) -> None:
    kinds = ("state", "status", *(("ask", "message", "goal", "task", "team", "removed") if args.all else ()))
    if args.json and not args.follow:
        return output.json(client.events(since=args.since, kinds=kinds))
    for event in (client.follow if args.follow else client.events)(since=args.since, kinds=kinds):
        if args.json:
            output.json_line(event)
        else:
            what = event["session"] + (f" {event['kind']} {event['subject']}" if event["subject"] else "")
            now = output.state(event) + ("" if event["status"] == event["state"] else f", {event['status']}")
            change = f"{event['previous'] or 'new'} -> {event['status'] if event['kind'] == 'status' else now}"
            line = f"{event['id']}  {output.clock(event['at'])}  {what}  {change}: {event['cause']}"
            print(output.one_line(line, 1000), flush=True)
    return None


def explain_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)


def explain(client: Client, args: Namespace) -> None:
    explanation = client.explain(args.name)
    if args.json:
        return output.json(explanation)
    print(f"{args.name} {output.is_in(explanation)} because {explanation['rule']}.")
    if explanation["obstacle"] not in (None, explanation["state"]):
        print(f"It cannot take a prompt: {explanation['obstacle']}.")
    print()
    return output.table(("SOURCE", "AGE", "LATEST WORD"), [_source(word) for word in explanation["sources"]])


def _source(word: views.SourceWord) -> tuple[str, ...]:
    said = "; ".join(filter(None, [word["said"], word["problem"] and f"problem: {word['problem']}"])) or "nothing yet"
    return (word["source"], "-" if word["age"] is None else output.span(word["age"]), output.one_line(said, 200))


def trace_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
    parser.add_argument("--unredacted", action="store_true", help="keep prompts, answers, commands and paths")


def trace(client: Client, args: Namespace) -> None:
    lines = client.trace(args.name, redact=not args.unredacted)
    for line in [lines] if args.json else lines:
        output.json_line(line)


def doctor_arguments(parser: ArgumentParser) -> None:
    pass


def doctor(client: Client, args: Namespace) -> int:
    try:
        daemon = client.daemon_start()
        detail = f"roost {daemon['version']}, process {daemon['pid']}, in {daemon['home']}"
        return report_checks([{"name": "daemon", "ok": True, "detail": detail, "hint": ""}, *client.doctor()], args)
    except RoostError as error:
        return report_checks([{"name": "daemon", "ok": False, "detail": error.message, "hint": error.hint}], args)


def alerts_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["test"])


def alerts(client: Client, args: Namespace) -> int:
    return report_checks(client.test_alerts(), args)


def report_checks(checks: list[views.Check], args: Namespace) -> int:
    if args.json:
        output.json(checks)
    else:
        rows = []
        for check in checks:
            rows.append(("ok" if check["ok"] else "failed", check["name"], output.one_line(check["detail"], 500)))
            rows += [("", "", check["hint"])] if check["hint"] else []
        output.table((), rows)
    return Exit.DONE if all(check["ok"] for check in checks) else Exit.ERROR


def daemon_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["start", "stop", "status", "run", "install", "uninstall"])
    parser.epilog = (
        "Stopping the daemon leaves the agents running. `status` exits 1 when it is not running. `install` writes a "
        "systemd user unit or a launchd agent. That uses `run`, which stays in the foreground and stops it on SIGTERM."
    )


def daemon(client: Client, args: Namespace) -> int:
    if args.action in ("install", "uninstall"):
        return _service(client, args)
    actions = {"start": client.daemon_start, "stop": client.daemon_stop, "status": client.daemon_status}
    daemon = _run_daemon(client) if args.action == "run" else actions[args.action]()
    if args.json:
        output.json(daemon)
    else:
        print(f"running as process {daemon['pid']}" if daemon["running"] else "not running")
    return Exit.ERROR if args.action == "status" and not daemon["running"] else Exit.DONE


def _run_daemon(client: Client) -> views.Daemon:
    import signal

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return client.daemon_run()
    except KeyboardInterrupt:
        return client.daemon_stop()


def _service(client: Client, args: Namespace) -> int:
    service = client.daemon_install() if args.action == "install" else client.daemon_uninstall()
    if args.json:
        output.json(service)
    elif service["next"]:
        done, aim = ("Wrote", "start") if service["installed"] else ("Removed", "stop")
        output.say(f"{done} {service['path']}. To {aim} the service:\n  {service['next']}")
    else:
        output.say(f"There is no {service['path']}.")
    return Exit.DONE


def completion_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])
    parser.epilog = 'For example, in ~/.bashrc: eval "$(roost completion bash)"'


def completion(client: Client, args: Namespace) -> None:
    from argcomplete.shell_integration import shellcode

    code = shellcode(["roost"], shell=args.shell)
    output.json({"shell": args.shell, "code": code}) if args.json else print(code)


def demo_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stand-in", action="store_true", help="use the stand-in agent even if a real one is installed"
    )
    parser.add_argument("--web", action="store_true", help="show the web board")


def demo(client: Client, args: Namespace) -> int:
    from roost.cli.web import open_in_browser
    from roost.rehearsal import demo

    return demo.run(stand_in=args.stand_in, as_json=args.json, browse=open_in_browser if args.web else None)

"""`ls`, `show`, `log` and `status-line`."""

from __future__ import annotations

from roost.cli import arguments, output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from roost import Client, views


def ls_arguments(parser: ArgumentParser) -> None:
    pass


def ls(client: Client, args: Namespace) -> None:
    sessions = client.ls()
    if args.json:
        output.json(sessions)
    elif sessions:
        output.table(("NAME", "STATE", "REASON", "FOR", "MOVE", "FOLDER"), [_row(session) for session in sessions])
    else:
        output.say("No sessions. Start one with `roost new`, or watch `roost demo`.")


def _row(session: views.Session) -> tuple[str, ...]:
    notes = [] if session["seen"] else ["unread answer"]
    if session["queued"]:
        notes.append(_queued(session))
    place = output.folder(session["folder"]) + (f"  [{'; '.join(notes)}]" if notes else "")
    reason = output.one_line(session["reason"] or "-")
    return session["name"], session["status"], reason, output.age(session["since"]), session["move"], place


def _queued(session: views.Session) -> str:
    return f"{session['queued']} queued" + (f": {output.hold(session['hold'])}" if session["hold"] else "")


def show_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)


def show(client: Client, args: Namespace) -> None:
    session = client.show(args.name)
    if args.json:
        return output.json(session)
    rows = [
        ("name", session["name"] + (f", started by {session['parent']}" if session["parent"] else "")),
        ("agent", session["agent"]),
        ("folder", output.folder(session["folder"])),
        ("state", f"{output.state(session)}, for {output.age(session['since'])}"),
        ("move", session["move"]),
        ("takes input", "yes" if session["accepts_input"] else "no"),
        *(("ask", f"{id} (see `roost feed`)") for id in session["asks"]),
        *([("outbox", _queued(session))] if session["queued"] else []),
        *(("pending" if task["holds"] else "also running", _task(task)) for task in session["background"]),
        ("usage", _usage(session["usage"])),
    ]
    if session["last_answer"] is not None:
        rows.append(
            ("last answer" if session["seen"] else "unread answer", output.one_line(session["last_answer"], 200))
        )
    if exit := session["exit"]:
        rows.append(("exit status", "not known" if exit["status"] is None else str(exit["status"])))
    output.table((), rows)
    if exit and exit["last_lines"] and session["reason"] == "crashed":
        print(output.indented(exit["last_lines"]))
    return None


def _task(task: views.Task) -> str:
    return output.one_line(f"{task['kind']}, for {output.age(task['since'])}: {task['description']}", 120)


def _usage(usage: views.Usage) -> str:
    text = output.count(usage["turns"], "turn")
    text += f", {usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"
    if (used := usage["context_tokens"]) is None:
        return text
    window = usage["context_window"]
    return f"{text}; context {used:,}" + (f" of {window:,} ({used / window:.0%})" if window else "")


def log_arguments(parser: ArgumentParser) -> None:
    arguments.session(parser)
    parser.add_argument("--limit", type=int, default=1000, metavar="N", help="only the latest N turns (1000)")


def log(client: Client, args: Namespace) -> None:
    turns = client.log(args.name, limit=args.limit)
    if args.json:
        return output.json(turns)
    for turn in turns:
        facts = [f"turn {turn['id']}", output.clock(turn["started_at"]), turn["origin"], turn["outcome"] or "running"]
        facts += [] if turn["duration"] is None else [f"{turn['duration']:.1f}s"]
        print(output.styled("  ".join([*facts, f"{turn['input_tokens']:,} in, {turn['output_tokens']:,} out"]), "1"))
        for prompt in turn["prompts"]:
            print(output.indented(prompt["text"], "  > "))
        print(output.indented(turn["answer"]) + "\n" if turn["answer"] else "")
    return None if turns else output.say(f"{args.name} has had no turn yet.")


def status_line_arguments(parser: ArgumentParser) -> None:
    pass


def status_line(client: Client, args: Namespace) -> None:
    sessions = client.ls()
    yours = [session["name"] for session in sessions if session["move"] == "you"]
    working = sum(session["move"] == "agent" for session in sessions)
    idle = sum(session["move"] == "nobody" and session["state"] == "idle" for session in sessions)
    if args.json:
        return output.json({"you": len(yours), "agent": working, "idle": idle})
    whom = f"{yours[0]} needs you" if len(yours) == 1 else f"{len(yours)} need you"
    parts = ((yours, whom), (working, f"{working} working"), (idle, f"{idle} idle"))
    return print(", ".join(text for present, text in parts if present))

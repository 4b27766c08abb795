# PYTHON_ARGCOMPLETE_OK
"""`roost`: finds the command, runs it, and turns how it ended into an exit status."""

from __future__ import annotations

import argparse
import os
import sys
from types import ModuleType

from roost import Client, RoostError, __version__
from roost.cli import output
from roost.cli.arguments import Exit, Parser, UsageError

# Each command is a `NAME` function and a `NAME_arguments` function in its module. Only the one that runs is
# imported and has its parser built, which is a third of the time that `roost ls` takes.
COMMANDS = {
    "new": ("sessions", "start an agent"),
    "ls": ("listing", "list the sessions, the most urgent first"),
    "show": ("listing", "show one session"),
    "web": ("web", "turn on the web board, print its address and open it"),
    "attach": ("sessions", "use an agent's own terminal"),
    "next": ("sessions", "attach to the agent that has waited longest for you"),
    "read": ("sessions", "print the last answer, or the screen"),
    "send": ("messages", "queue a prompt, and wait for its answer if asked"),
    "run": ("messages", "start an agent, print its answer to one prompt, and remove it"),
    "wait": ("messages", "wait for sessions, or for a message's turn"),
    "outbox": ("messages", "list, cancel or release queued prompts"),
    "log": ("listing", "show a session's turns"),
    "diff": ("pulls", "show all that a session has changed on its branch"),
    "pr": ("pulls", "show, link, follow or merge a session's pull requests"),
    "goal": ("goals", "keep an agent going until there is evidence that it is done"),
    "team": ("teams", "have a coordinator delegate tasks to workers"),
    "slack": ("slack", "run sessions from Slack channels"),
    "host": ("hosts", "follow the sessions of other machines"),
    "feed": ("asks", "list what the agents are asking"),
    "answer": ("asks", "answer an ask, or go through all that are open"),
    "interrupt": ("sessions", "end the running turn"),
    "dismiss": ("sessions", "stop waiting for background work, such as a dev server"),
    "stop": ("sessions", "end an agent, and keep its records"),
    "resume": ("sessions", "bring back exited sessions with their conversations"),
    "adopt": ("adopting", "list the conversations begun outside roost, or continue one under it"),
    "rm": ("sessions", "forget a session, and remove its worktree if no work would be lost"),
    "events": ("diagnostics", "list or follow changes of state and status"),
    "status-line": ("listing", "print a short summary for a tmux or shell prompt"),
    "explain": ("diagnostics", "say why a session has its state"),
    "trace": ("diagnostics", "export a session's evidence for a bug report"),
    "agents": ("agents", "list the agents that roost knows, or try an agent's rules"),
    "report": ("agents", "state a program's own state, from inside its session"),
    "mcp": ("for_agents", "serve tools for sessions to your own MCP client, over stdio"),
    "skill": ("for_agents", "print a short guide to roost for agents"),
    "doctor": ("diagnostics", "check what roost needs"),
    "alerts": ("diagnostics", "try the alert targets"),
    "daemon": ("diagnostics", "start, stop or ask about the daemon"),
    "completion": ("diagnostics", "print the code that makes a shell complete roost's commands"),
    "demo": ("diagnostics", "watch a few agents go through the tricky cases, with no account"),
}
_WITH_VERBS = ("goal", "team", "slack", "host")  # their modules list them in VERBS, and each is made like a command
_TAKES_AGENT_ARGUMENTS = ("new", "run", "adopt", "host")  # or those of ssh
_STATUS_OF_CODE = {"timeout": Exit.TIMED_OUT, "session_exited": Exit.EXITED}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # whatever the locale, agents speak UTF-8
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)


def run(argv: list[str]) -> int:
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(full_parser())
    if not argv and os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb":
        return _board()
    if argv[:1] == ["--json"] or not argv:
        argv = [argv[1] if argv[1:] else "ls", *argv[:1], *argv[2:]]
    if argv[0] in _WITH_VERBS and argv[1:2] == ["--json"]:
        argv = [argv[0], *argv[2:3], "--json", *argv[3:]]
    if argv[0] not in COMMANDS or (argv[0] in _WITH_VERBS and "".join(argv[1:2]) not in _module(argv[0]).VERBS):
        parser = full_parser()
        parser.parse_args(argv)
        parser.error("the command comes first")
    command, words, agent_args = argv[0], argv[1:], []
    if command in _TAKES_AGENT_ARGUMENTS and "--" in words:
        words, agent_args = words[: words.index("--")], words[words.index("--") + 1 :]
    verb = words.pop(0) if command in _WITH_VERBS else None
    summary = _module(command).VERBS[verb] if verb else COMMANDS[command][1]
    parser = _described(Parser(prog=f"roost {command} {verb or ''}".strip(), description=summary), command, verb)
    args = parser.parse_words(words)
    args.agent_args = agent_args
    try:
        return int(args.function(Client(_cli_warning=output.warn), args) or Exit.DONE)
    except UsageError as error:
        parser.error(str(error))
    except RoostError as error:
        if args.json:
            output.json(error.as_json())
        output.error(error)
        return _STATUS_OF_CODE.get(error.code, Exit.ERROR)


def _board() -> int:
    from roost.tui import board

    try:
        return board.run(os.environ)
    except RoostError as error:
        output.error(error)
        return Exit.ERROR


def full_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="roost", description="Supervise coding agents, and always know whose move it is.")
    parser.epilog = "With no command, roost opens the board, or prints `ls` when it has no terminal."
    parser.add_argument("--version", action="version", version=f"roost {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command, (_, summary) in COMMANDS.items():
        own = commands.add_parser(command, help=summary, description=summary)
        if command in _WITH_VERBS:
            verbs = own.add_subparsers(title="verbs", metavar="VERB", required=True)
            for verb, summary in _module(command).VERBS.items():
                _described(verbs.add_parser(verb, help=summary, description=summary), command, verb)
        else:
            _described(own, command, None)
    return parser


def _module(command: str) -> ModuleType:
    return __import__(f"roost.cli.{COMMANDS[command][0]}", fromlist=["*"])


def _described(parser: Parser, command: str, verb: str | None) -> Parser:
    module, name = _module(command), (verb or command).replace("-", "_")
    parser.add_argument("--json", action="store_true", help="print JSON")
    getattr(module, f"{name}_arguments")(parser)
    parser.set_defaults(function=getattr(module, name, None) or getattr(module, f"{name}_"))  # for a keyword
    return parser

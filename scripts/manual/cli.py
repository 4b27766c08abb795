"""Generates the reference of commands from their parsers. argparse's own usage text varies between Python versions."""

from argparse import Action, ArgumentParser
from collections.abc import Iterator

from roost.cli import commands

from .markdown import table


def reference() -> Iterator[str]:
    rows = [
        (title, ", ".join(f"[`{name}`](#roost-{name})" for name in group)) for title, group in commands.GROUPS.items()
    ]
    yield table(("For", "Commands"), rows)
    for title, group in commands.GROUPS.items():
        yield f"## {title}"
        for command in group:
            yield f"### roost {command}"
            if not commands.verbs(command):
                yield from _command(commands.parser_of(command))
                continue
            yield commands.sentence(commands.summary(command))
            for verb in commands.verbs(command):
                yield f"#### roost {command} {verb}"
                yield from _command(commands.parser_of(command, verb))


def _command(parser: ArgumentParser) -> Iterator[str]:
    actions = [action for action in parser._actions if action.dest not in ("help", "json")]
    actions.sort(key=lambda action: bool(action.option_strings))
    needed = [_usage(action) for action in actions if action.required or not action.option_strings]
    usage = " ".join([parser.prog, *needed, *(["[FLAGS]"] if len(needed) < len(actions) else [])])
    yield f"`{usage}`: {commands.summary(*parser.prog.split()[1:])}. {parser.epilog or ''}".strip()
    if actions:
        yield table(("Argument", "Meaning"), [(f"`{_usage(action)}`", action.help or "") for action in actions])


def _usage(action: Action) -> str:
    value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
    values = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)
    return f"{', '.join(action.option_strings)} {values}".strip()

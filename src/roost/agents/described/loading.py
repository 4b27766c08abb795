"""Finds, reads and parses the user's descriptions. An error names the file, the line, the rule and the cause."""

import contextlib
import difflib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from roost import inputs
from roost.agents.described.schema import RULES, TABLES, Description, normalized, rule_label
from roost.core.text import one_line
from roost.errors import RoostError

# The patterns' total size is limited, since every rule may be tried on every capture of the screen.
LARGEST_TOTAL_SIZE = 4_000
LARGEST_FILE = 64 * 1024
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")
KeyPath = tuple[str | int, ...]  # such as ("screen", 2, "match")


def parse(text: str, path: str) -> Description:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "It must be TOML. Put patterns in straight single quotes, where a backslash stays as it is."
        line, cause = inputs.locate_toml_error(text, error)
        raise bad_description(f"{path}, line {line}", cause, hint) from None
    except (RecursionError, ValueError):
        raise bad_description(path, "a value is too long, or nested too deeply") from None
    try:
        description = Description.model_validate(table)
    except ValidationError as error:
        # A misspelt key also causes a missing one, and is the more helpful error of the two.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise _error_at(path, text, table, first["loc"], _cause(first)) from None
    for key_path, cause in _contradictions(description):
        raise _error_at(path, text, table, key_path, cause)
    return description


def bad_description(where: str, cause: str, hint: str = "Correct the file, or remove it.") -> RoostError:
    return RoostError("bad_description", f"{one_line(where, 1000)}: {one_line(cause, 400)}", hint)


def _contradictions(description: Description) -> Iterator[tuple[KeyPath, str]]:
    typing = description.input
    for index, rule in enumerate(description.screen):
        if typing and rule.state == "idle" and "draft" not in rule.pattern.groups:
            yield ("screen", index), "with [input] it needs a `draft` group, or roost could type into a person's text"
        if rule.has_menu and not description.menu:
            yield ("screen", index), "its `options` group needs a [menu] table that says how to read an option"
    if typing and not any(rule.state == "idle" for rule in description.screen):
        yield ("input",), "it needs an `idle` screen rule, since roost types only at a prompt that it can see"
    if typing and typing.interrupt and not any(rule.outcome == "interrupted" for rule in description.turn):
        yield ("input", "interrupt"), "it needs an `interrupted` turn rule, or the turn would count as finished"
    patterns = [rule.match for rule in description.title] + [rule.match for rule in description.turn]
    patterns += [rule.pattern for rule in description.screen]
    if sum(pattern.size for pattern in patterns) > LARGEST_TOTAL_SIZE:
        yield (), "the patterns are too large in all to be tried each time the screen changes"


def _cause(error: ErrorDetails) -> str:
    key_path = error["loc"]
    if error["type"] == "extra_forbidden":
        keys = list((TABLES[str(key_path[0])] if len(key_path) > 1 else Description).model_fields)
        if len(key_path) > 1 and key_path[-1] in Description.model_fields:
            return "unknown key here. It belongs above the first table"
        close = difflib.get_close_matches(str(key_path[-1]), keys, n=1)
        return f"unknown key. Did you mean `{close[0]}`?" if close else f"unknown key. The keys are: {', '.join(keys)}"
    if error["type"] in ("missing", "too_short"):
        return "it is missing"
    if error["type"] in ("tuple_type", "model_type") and key_path[0] in TABLES and len(key_path) == 1:
        return f"write it as [[{key_path[0]}]]" if key_path[0] in RULES else f"write it as [{key_path[0]}]"
    return error["msg"].removeprefix("Value error, ").replace("Input should", "it should").replace("tuple", "list")


def _error_at(path: str, text: str, table: dict[str, Any], key_path: KeyPath, cause: str) -> RoostError:
    kind, index = key_path[:2] if len(key_path) > 1 else (None, None)
    if kind in RULES and isinstance(index, int):
        rule = _value(table, kind)[index]
        subject = rule_label(str(kind), index, _value(rule, "name")) + "".join(f", `{key}`" for key in key_path[2:3])
    else:
        subject = f"`{'.'.join(key for key in key_path if isinstance(key, str))}`" if key_path else ""
    line = _line_of(text, key_path)
    return bad_description(f"{path}, line {line}" if line else path, f"{subject}: {cause}" if subject else cause)


def _value(table: object, key: object) -> Any:
    items = table.items() if isinstance(table, dict) else ()
    return next((value for name, value in items if normalized(name) == key), None)


def _line_of(text: str, key_path: KeyPath) -> int | None:
    """Return the number of the line that sets a key, or else of the one that begins its table."""
    heading: KeyPath = ()
    seen: dict[str, int] = {}
    found = None
    for number, line in enumerate(text.split("\n"), 1):
        if table := re.fullmatch(r"(\[\[?) *([\w-]+) *\]\]? *(#.*)?", line.strip()):
            name = str(normalized(table[2]))
            seen[name] = seen.get(name, -1) + 1
            heading = (name, seen[name]) if table[1] == "[[" else (name,)
            found = found or (number if key_path[: len(heading)] == heading or key_path == (name,) else None)
        elif key := re.match(r"([\w-]+) *=", line.strip()):
            assigned = (*heading, normalized(key[1]))
            if key_path[: len(assigned)] == assigned:
                return number
    return found


def files(folder: str) -> dict[str, list[Path]]:
    """Return the descriptions in the folder by agent name. Hidden files, such as an editor's backups, are ignored."""
    found: dict[str, list[Path]] = {}
    with contextlib.suppress(OSError):
        for path in sorted(Path(folder).iterdir()):
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                found.setdefault(os.fsencode(path.stem).decode(errors="replace").lower(), []).append(path)
    return found


def text_of(name: str, paths: list[Path]) -> str:
    path = str(paths[0])
    if len(paths) > 1:
        hint = "Letter case does not count. Remove one."
        raise bad_description(path, f"{paths[1].name} describes the same agent", hint)
    if not _NAME.fullmatch(name):
        hint = "Use letters, digits, dots, dashes and underscores."
        raise bad_description(path, "this cannot be an agent's name", hint)
    try:
        if not paths[0].is_file():  # opening a pipe would hang
            raise bad_description(path, "this is not a file, or it is a link to nothing")
        if paths[0].stat().st_size > LARGEST_FILE:
            raise bad_description(path, f"it is larger than {LARGEST_FILE // 1024} KiB")
        return inputs.decoded(paths[0].read_bytes())
    except OSError as error:
        raise bad_description(path, f"cannot read it: {error.strerror}") from None
    except inputs.NotText as error:
        raise bad_description(f"{path}, line {error.line}", str(error), error.hint) from None

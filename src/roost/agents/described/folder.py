"""The folder in which a person keeps descriptions, one file for each agent."""

import contextlib
import os
import re
from pathlib import Path

from roost import inputs
from roost.agents.described.parsing import bad_description

LARGEST_FILE = 64 * 1024
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]*")


def files(folder: str) -> dict[str, list[Path]]:
    """By the agent's name. Hidden files are an editor's or a file manager's."""
    found: dict[str, list[Path]] = {}
    with contextlib.suppress(OSError):
        for path in sorted(Path(folder).iterdir()):
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                found.setdefault(os.fsencode(path.stem).decode(errors="replace").lower(), []).append(path)
    return found


def text_of(name: str, paths: list[Path]) -> str:
    path = str(paths[0])
    if len(paths) > 1:
        raise bad_description(
            path, f"{paths[1].name} describes the same agent", "Letter case does not count. Remove one."
        )
    if not _NAME.fullmatch(name):
        raise bad_description(
            path, "this cannot be an agent's name", "Use letters, digits, dots, dashes and underscores."
        )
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

"""Reading a person's settings for an agent. A file that is missing or invalid reads as nothing, as it does there."""

import json
import os
import tomllib
from collections.abc import Collection
from pathlib import Path

from roost.core.signals import Json

LARGEST = 8 * 1024 * 1024


def text(path: str | Path) -> str:
    """Without a byte order mark. Only a regular file is opened, since a FIFO would hang the daemon."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > LARGEST:
            return ""
        return Path(path).read_text("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""


def from_json(path: str | Path, *, comments: bool = False) -> object:
    """With `comments`, trailing commas are allowed too."""
    content = text(path)
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        if not (comments and content):
            return None
    import json5  # it is slow, and so is kept for the files that need it

    try:
        return json5.loads(content)
    except (ValueError, RecursionError):
        return None


def json_table(path: str | Path, *, comments: bool = False) -> Json:
    return value if isinstance(value := from_json(path, comments=comments), dict) else {}


def toml_table(content: str) -> Json:
    try:
        return tomllib.loads(content)
    except (ValueError, RecursionError):
        return {}


def merged(*layers: Json) -> Json:
    """Later layers win, and tables are merged key by key."""
    result: Json = {}
    for key, value in (item for layer in layers for item in layer.items()):
        are_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if are_tables else value
    return result


def only(table: Json, keys: Collection[str]) -> Json:
    return {key: value for key, value in table.items() if key in keys}


def project_folders(folder: str) -> list[Path]:
    """From the top of the repository down to the folder, or only the folder if it is in none."""
    upward = [Path(folder), *Path(folder).parents]
    top = next((index for index, each in enumerate(upward) if os.path.exists(each / ".git")), 0)
    return upward[top::-1]

"""Reading Claude Code's JSON files, any of which may be missing, half written or of another shape."""

import contextlib
import os

from roost.core.signals import Json
from roost.system.spool import json_values

LARGEST = 4 * 1024 * 1024


def text_in(path: str, longest: int = LARGEST) -> str:
    """The start of a regular file. A pipe is not read: that would block, or take what the agent was to read."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(longest)
    return ""


def json_in(path: str) -> object:
    """The file's first value, or None."""
    return next(iter(json_values(text_in(path))), None)


def table_in(path: str) -> Json:
    return value if isinstance(value := json_in(path), dict) else {}

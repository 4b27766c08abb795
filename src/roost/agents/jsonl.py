"""Following a file of JSON lines that an agent appends to."""

import os
from datetime import datetime

from roost.agents import json_fields
from roost.core.signals import Json
from roost.system.clock import clock
from roost.system.spool import json_values

# A resumed conversation's history is of no use, and can be hundreds of megabytes.
FIRST_READ = 4 * 1024 * 1024


def new_lines(path: str, tail: Json) -> list[bytes]:
    """The whole lines past the tail's offset, which moves on."""
    try:
        size = os.stat(path).st_size
        start = tail.get("offset", max(0, size - FIRST_READ))
        if size <= start:
            tail["offset"] = size
            return []
        with open(path, "rb") as file:
            file.seek(start)
            *lines, unfinished = file.read(size - start).split(b"\n")
    except OSError:
        return []
    begins_mid_line = "offset" not in tail and start > 0
    tail["offset"] = size - len(unfinished)
    return lines[1:] if begins_mid_line else lines


def parse_line(line: bytes) -> Json:
    return next((value for value in json_values(line.decode(errors="replace")) if isinstance(value, dict)), {})


def time_of(parse_line: Json) -> float | None:
    """When the entry was written, on the daemon's clock."""
    try:
        return clock.from_stamp(datetime.fromisoformat(json_fields.text(parse_line, "timestamp") or "").timestamp())
    except ValueError:
        return None

"""The terminal's title, in which Codex gives the state of the conversation that it is showing."""

import re
from typing import Literal

from roost.agents import json_fields
from roost.agents.redaction import Mask
from roost.core.signals import Activity, Json, Signal, Unreadable

ITEMS = ("activity", "run-state", "thread-id")
_ACTIVITIES: dict[str, Literal["busy", "waiting", "resting"]] = {
    "Ready": "resting",
    "Working": "busy",
    "Thinking": "busy",
    "Waiting": "busy",  # for a background terminal
    "Action Required": "waiting",
}
_SPINNER_OR_BLINKER = r"(?:[\u2800-\u28ff] |\[ . \] )?"
_TITLE = re.compile(rf"{_SPINNER_OR_BLINKER}({'|'.join(_ACTIVITIES)}|Starting)(?: \| ([0-9a-f-]{{8,}})\.*)?")


def read(data: Json) -> list[Signal]:
    found = _TITLE.fullmatch(json_fields.text(data, "title") or "")
    if found is None:
        return [Unreadable("the title does not give Codex's state; the other sources carry on")]
    if found[1] == "Starting":
        return [Unreadable("the title gives no state while Codex starts its MCP servers")]
    return [Activity(_ACTIVITIES[found[1]], in_title=True, conversation=found[2] or "")]


def redact(data: Json, mask: Mask) -> Json:
    """Keep a title that only gives a state. Any other can hold the name of the conversation, the folder or the host."""
    title = json_fields.text(data, "title") or ""
    return {"title": title if _TITLE.fullmatch(title) else mask.text(title)}

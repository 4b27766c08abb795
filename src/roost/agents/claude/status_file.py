"""The status file, `<config>/sessions/<pid>.json`, in which Claude Code says whether it is busy."""

from typing import Literal

from roost.agents import json_fields
from roost.agents.redaction import Mask
from roost.core.signals import Activity, ConversationStarted, Json, Signal, Unreadable, WorksIn

KEPT_KEYS = ("status", "waitingFor", "statusUpdatedAt", "promptedAt", "sessionId", "version", "cwd")
_WAITING_FOR: dict[str | None, Literal["permission", "question"]] = {
    "permission prompt": "permission",
    "input needed": "question",
}


def read(data: Json) -> list[Signal]:
    conversation, folder = json_fields.text(data, "sessionId"), json_fields.text(data, "cwd")
    signals: list[Signal] = [ConversationStarted(conversation)] if conversation else []
    return [*signals, *([WorksIn(folder)] if folder else []), _activity(data)]


def _activity(data: Json) -> Signal:
    stamp, prompted = json_fields.number(data, "statusUpdatedAt"), json_fields.number(data, "promptedAt")
    match status := data.get("status"):
        case "busy":
            return Activity("busy", stamp, prompted=prompted)
        case "idle" | "shell":
            return Activity("resting", stamp, has_shells=status == "shell", prompted=prompted)
        case "waiting":
            waiting_for = _WAITING_FOR.get(json_fields.text(data, "waitingFor"))
            return Activity("waiting", stamp, waiting_for or "dialog", prompted=prompted)
        case None:
            return Unreadable("the status file gives no status")
    return Unreadable(f"the status file says {str(status)[:40]!r}, which roost does not know")


def redact(data: Json, mask: Mask) -> Json:
    return data | {"cwd": mask.all_of(data["cwd"])} if "cwd" in data else data

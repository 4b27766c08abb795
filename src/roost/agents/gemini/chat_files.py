"""The files in which Gemini CLI saves a folder's conversations, and what their records mean."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from roost.agents import json_fields, jsonl
from roost.agents.gemini import dialogs
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core.signals import Json
from roost.system.clock import clock

# The second is where it keeps them when it runs in macOS's sandbox.
_STATE_FOLDERS = (".gemini", ".cache/.gemini")
_UNREDACTED = frozenset({"record", "id", "turn", "problem"})
_OUTCOMES = ("success", "error", "cancelled")


@dataclass(frozen=True)
class ChatRecord:
    stamp: float  # wall time, as Gemini wrote it
    kind: Literal["input", "created", "loaded", "prompt", "reply", "call"]
    conversation: str  # for an input, the first conversation of its process
    id: str = ""
    text: str = ""
    call: Json = field(default_factory=dict)


def project_folder(home: str, folder: str) -> Path | None:
    """Where the files for that working folder are, once Gemini has started there."""
    found = []
    for state in (Path(home, name) for name in _STATE_FOLDERS):
        with contextlib.suppress(OSError, ValueError):
            if name := json_fields.text(
                json_fields.table(jsonl.parse_line((state / "projects.json").read_bytes()), "projects"), folder
            ):
                found.append(((state / "tmp" / name / "chats").stat().st_mtime, state / "tmp" / name))
    return max(found)[1] if found else None


def inputs(log: Path) -> list[ChatRecord] | None:
    """All that was ever entered in the folder, or None while a process is rewriting the log."""
    try:
        entries = json.loads(log.read_bytes())
    except (OSError, ValueError):
        return None
    return [
        ChatRecord(stamp, "input", id, str(int(number)), json_fields.text(entry, "message") or "")
        for entry in json_fields.tables({"entries": entries}, "entries")
        if (stamp := _stamp(entry, "timestamp"))
        and (id := json_fields.text(entry, "sessionId"))
        and (number := json_fields.number(entry, "messageId")) is not None
    ]


def new_records(project: Path, read_so_far: dict[str, Json], since: float) -> Iterator[ChatRecord]:
    """From each conversation that has changed since that moment. `read_so_far` has a tail for each, and moves on."""
    with contextlib.suppress(OSError), os.scandir(project / "chats") as files:
        for file in files:
            with contextlib.suppress(OSError):  # Gemini deletes empty and old ones
                if file.name.endswith(".jsonl") and clock.from_stamp(changed_at := file.stat().st_mtime) >= since:
                    yield from _read(file.path, read_so_far.setdefault(file.name, {}), changed_at)


def _read(path: str, tail: Json, changed_at: float) -> list[ChatRecord]:
    if not tail.get("id"):
        with open(path, "rb") as file:
            tail["id"] = json_fields.text(jsonl.parse_line(file.readline(jsonl.FIRST_READ)), "sessionId")
    records, stamp = list[ChatRecord](), changed_at
    # Backwards, since the mark of a loaded conversation has no time but that of the line after it.
    for entry in map(jsonl.parse_line, reversed(jsonl.new_lines(path, tail) if tail["id"] else [])):
        changes = json_fields.table(entry, "$set")
        stamp = _stamp(entry, "timestamp") or _stamp(entry, "startTime") or _stamp(changes, "lastUpdated") or stamp
        records += (ChatRecord(stamp, "call", tail["id"], call=call) for call in _calls(entry))
        if record := _record(entry, stamp, tail["id"]):
            records.append(record)
    return records[::-1]


def _record(entry: Json, stamp: float, conversation: str) -> ChatRecord | None:
    id = json_fields.text(entry, "id") or ""
    if "startTime" in entry:
        return ChatRecord(stamp, "created", conversation)
    if "sessionId" in json_fields.table(entry, "$set"):
        return ChatRecord(stamp, "loaded", conversation)
    if entry.get("type") == "user":
        # The content has attached files too, and then what was entered is kept apart.
        parts = json_fields.tables(entry, "displayContent") or json_fields.tables(entry, "content")
        return ChatRecord(
            stamp, "prompt", conversation, id, "".join(json_fields.text(part, "text") or "" for part in parts)
        )
    # What Gemini itself writes in the model's voice, as after a compression, names no model.
    if entry.get("type") == "gemini" and "model" in entry and (text := json_fields.text(entry, "content")):
        return ChatRecord(stamp, "reply", conversation, id, text)
    return None


def _calls(entry: Json) -> Iterator[Json]:
    """Gemini saves a call before it asks about it, and again with its outcome."""
    for call in json_fields.tables(entry, "toolCalls"):
        if call.get("name") in dialogs.FORESEEN_TOOLS:
            yield {key: call.get(key) for key in ("id", "name", "args", "status")}


def _stamp(entry: Json, key: str) -> float | None:
    try:
        return datetime.fromisoformat(json_fields.text(entry, key) or "").timestamp()
    except ValueError:
        return None


def read(data: Json) -> list[s.Signal]:
    turn, text = json_fields.text(data, "turn"), json_fields.text(data, "text") or ""
    match data.get("record"):
        case "prompt":
            return [s.Prompted(turn, text, recorded=True)]
        case "reply":
            return [s.Replied(turn, json_fields.text(data, "id") or "", text)]
        case "call" if request := dialogs.request(data):
            return [s.AskForeseen(request, is_settled=data.get("status") in _OUTCOMES)]
    return []


def redact(data: Json, mask: Mask) -> Json:
    """A call's arguments go whole, since the model chooses their keys too."""
    return mask.all_but({key: value for key, value in data.items() if key != "args"}, _UNREDACTED)

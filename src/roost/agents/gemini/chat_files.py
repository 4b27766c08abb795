"""The files in which Gemini CLI saves a folder's conversations, and what their records mean."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from roost.agents import config_files, json_fields, jsonl
from roost.agents.gemini import dialogs
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core.signals import Json
from roost.system.clock import clock

# Only the end of the input log is read. This is enough for the longest message that roost can send.
LOG_END_BYTES = 2 * 1024 * 1024
_LOG_ENTRY = b"\n  {\n"
# Gemini uses the second when it runs in macOS's sandbox.
_STATE_FOLDERS = (".gemini", ".cache/.gemini")
_UNREDACTED = frozenset({"record", "id", "turn", "problem"})
_OUTCOMES = ("success", "error", "cancelled")


@dataclass(frozen=True)
class ChatRecord:
    at: float
    kind: Literal["input", "created", "loaded", "prompt", "reply", "call"]
    conversation: str  # for an input, the first conversation of the process that logged it
    id: str = ""
    text: str = ""
    call: Json = field(default_factory=dict)


def project_folder(home: str, folder: str, holding: str = "chats") -> Path | None:
    """Return the folder with the files for that working folder, or None until Gemini has made `holding` in it."""
    found = []
    for state in (Path(home, name) for name in _STATE_FOLDERS):
        projects = json_fields.table(config_files.json_table(state / "projects.json"), "projects")
        with contextlib.suppress(OSError, ValueError):
            if name := json_fields.text(projects, folder):
                found.append(((state / "tmp" / name / holding).stat().st_mtime, state / "tmp" / name))
    return max(found)[1] if found else None


def inputs(log: Path) -> list[ChatRecord] | None:
    """Return the latest inputs that were entered in the folder, or None while a process is rewriting the log."""
    try:
        with log.open("rb") as file:
            start = file.seek(max(log.stat().st_size - LOG_END_BYTES, 0))
            data = file.read(LOG_END_BYTES)
        if start:  # the log is an indented array, so its end becomes one if it is cut where an entry begins
            _, is_found, rest = data.partition(_LOG_ENTRY)
            data = b"[{" + rest if is_found else b"[]"
        entries = json.loads(data)
    except (OSError, ValueError, RecursionError):
        return None
    return [
        ChatRecord(at, "input", id, str(int(number)), json_fields.text(entry, "message") or "")
        for entry in json_fields.tables({"entries": entries}, "entries")
        if (at := jsonl.time_of(entry))
        and (id := json_fields.text(entry, "sessionId"))
        and (number := json_fields.number(entry, "messageId")) is not None
    ]


def changed_chats(project: Path, since: float) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(project / "chats") as files:
        for file in files:
            with contextlib.suppress(OSError):  # Gemini deletes empty and old ones
                if file.name.endswith(".jsonl") and clock.from_stamp(file.stat().st_mtime) >= since:
                    yield file


def time_of(entry: Json) -> float | None:
    """Return when an entry of a chat was written. The one that marks a conversation as loaded does not say."""
    changes = json_fields.table(entry, "$set")
    return jsonl.time_of(entry) or jsonl.time_of(entry, "startTime") or jsonl.time_of(changes, "lastUpdated")


def records(entry: Json, at: float, conversation: str) -> Iterator[ChatRecord]:
    if record := _record(entry, at, conversation):
        yield record
    # Gemini saves a call before it asks about it, and again with its outcome.
    for call in reversed(json_fields.tables(entry, "toolCalls")):
        if call.get("name") in dialogs.FORESEEN_TOOLS:
            kept = {key: call.get(key) for key in ("id", "name", "args", "status")}
            yield ChatRecord(at, "call", conversation, call=kept)


def _record(entry: Json, at: float, conversation: str) -> ChatRecord | None:
    id = json_fields.text(entry, "id") or ""
    if "startTime" in entry:
        return ChatRecord(at, "created", conversation)
    if "sessionId" in json_fields.table(entry, "$set"):
        return ChatRecord(at, "loaded", conversation)
    if entry.get("type") == "user":
        # When `content` includes attached files, `displayContent` has only what the user entered.
        parts = json_fields.tables(entry, "displayContent") or json_fields.tables(entry, "content")
        return ChatRecord(at, "prompt", conversation, id, json_fields.joined_text(parts))
    # An entry with no model is one that Gemini itself wrote in the model's voice, as it does after a compression.
    if entry.get("type") == "gemini" and "model" in entry and (text := json_fields.text(entry, "content")):
        return ChatRecord(at, "reply", conversation, id, text)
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
    """Redact a record. A call's arguments are dropped altogether, since the model chooses their keys too."""
    return mask.all_but(json_fields.without(data, "args"), _UNREDACTED)

"""The signals in the payloads of Codex's hooks. They only observe, since one that waited would hide Codex's prompt."""

import json
import os

from roost.agents import json_fields, tool_calls
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core.requests import Call, Request
from roost.core.signals import Json
from roost.core.text import fingerprint

# SessionStart is not needed: it comes only with the first prompt, whose own hook also names the conversation.
EVENTS = (
    "UserPromptSubmit",
    "Stop",
    "Interrupt",
    "PermissionRequest",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
)
COMMAND, PATCH = "Bash", "apply_patch"
_UNREDACTED = frozenset(
    {"hook_event_name", "session_id", "turn_id", "agent_id", "problem", "permission_mode", "trigger"}
)


def read(data: Json) -> list[s.Signal]:
    event, key = json_fields.text(data, "hook_event_name"), json_fields.text(data, "turn_id")
    if event not in EVENTS or not key:
        return [s.Unreadable("a payload names no event and turn that roost knows; the other sources carry on")]
    if event == "PermissionRequest":
        return [s.AskForeseen(_request(data, key))]
    if child := json_fields.text(data, "agent_id"):
        return _of_subagent(event, key, child, data)
    return _of_main_agent(event, key, data)


def _of_subagent(event: str, key: str, child: str, data: Json) -> list[s.Signal]:
    if event in ("SubagentStart", "UserPromptSubmit"):
        task = json_fields.text(data, "prompt") or json_fields.text(data, "agent_type") or ""
        return [s.WorkStarted(s.Work(key, "side_agent", task, conversation=child)), s.SubagentDescribed(key, task)]
    return [s.WorkEnded(key)] if event == "SubagentStop" else []


def _of_main_agent(event: str, key: str, data: Json) -> list[s.Signal]:
    match event:
        case "UserPromptSubmit":
            conversation, text = json_fields.text(data, "session_id"), json_fields.text(data, "prompt")
            if not conversation or text is None:
                return [s.Unreadable("a payload lacks its prompt or conversation; the other sources carry on")]
            # The hook runs when a turn takes the prompt, so it is no longer in Codex's queue.
            return [s.ConversationStarted(conversation), s.Prompted(key, text), s.PromptQueued(0, absorbed=text)]
        case "Stop":
            return [s.TurnEnded(key, "finished", json_fields.text(data, "last_assistant_message"))]
        case "Interrupt":
            return [s.TurnEnded(key, "interrupted")]
        case "PreCompact" | "PostCompact":
            return [s.Compacting(event == "PreCompact")]
    return []


def _request(data: Json, key: str) -> Request:
    """Build the request. Its subject is the tool followed by what the dialog lists, in the dialog's order."""
    tool, tool_input = json_fields.text(data, "tool_name") or "", json_fields.table(data, "tool_input")
    command, reason = json_fields.text(tool_input, "command"), json_fields.text(tool_input, "description")
    if tool == COMMAND and command is not None:
        title, detail, listed = f"Run a command: {reason}" if reason else "Run a command", command, [command]
    elif tool == PATCH and command is not None:
        folder = json_fields.text(data, "cwd") or ""
        paths = {os.path.normpath(os.path.join(folder, path.strip())) for path in tool_calls.patched_files(command)}
        title, detail, listed = "Edit files", command, sorted(paths, key=lambda path: path.split("/"))
    else:
        title, detail = f"Use {tool}", json.dumps(tool_input, indent=2, ensure_ascii=False)
        listed = [f"{name} {_as_listed(tool_input[name])}" for name in sorted(tool_input)]
    is_subagent, agent_type = json_fields.text(data, "agent_id") is not None, json_fields.text(data, "agent_type")
    files = tuple(listed) if tool == PATCH and command is not None else ()
    call = Call(tool, fingerprint(tool + detail), key if is_subagent else None)
    return Request("permission", title, detail, " ".join([tool, *listed]), call, agent_type, files=files)


def _as_listed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def redact(data: Json, mask: Mask) -> Json:
    """Redact a payload. A tool's input is dropped altogether, since the model chooses its keys too."""
    return mask.all_but(json_fields.without(data, "tool_input"), _UNREDACTED)

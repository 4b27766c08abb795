"""Claude Code: its status file says what, its hooks say why, and its screen says whether typing is safe."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from roost.agents.base import Capability, Collector, Launch, Pick, Plan
from roost.agents.claude import (
    arguments,
    asks,
    history,
    hooks,
    keybindings,
    keystrokes,
    screen,
    status_file,
    transcript,
)
from roost.agents.claude.collector import Files
from roost.agents.keymap import Keymap, Setup
from roost.agents.readers import AgentWithReaders
from roost.agents.saved_conversations import Saved
from roost.agents.terminal_input import ENTER
from roost.core.facts import Ask
from roost.core.requests import Answer
from roost.core.signals import Dialog, Json, Screen, Source


class Claude(AgentWithReaders):
    name = "claude"
    command = ("claude",)
    can = frozenset(get_args(Capability))
    install = "npm install -g @anthropic-ai/claude-code"
    tested_version = "2.1.358"
    reports_tools = reads_role = reloads_keys = True
    settings_variables = (history.VARIABLE,)
    markers = (
        "AI_AGENT",
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
        "CLAUDE_EFFORT",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
    )
    readers = {Source.STATUS: status_file, Source.HOOK: hooks, Source.SCREEN: screen, Source.TRANSCRIPT: transcript}

    def prepare(self, launch: Launch) -> Plan:
        return arguments.plan(launch)

    def blame(self, last_lines: str) -> str | None:
        flags = {"--plugin-dir": "hooks", "--mcp-config": "tools", "MCP config": "tools"}
        last = max(flags, key=last_lines.rfind)  # a usage line before the error names other flags too
        return flags[last] if last in last_lines else None

    def blames_policy(self, last_lines: str) -> bool:
        words = " ".join(last_lines.split())  # it wraps its own lines
        return "managed settings" in words or "enterprise MCP config" in words

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        keys = {"approved": ["scripted"], "rejected": []}
        config = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": keys}
        (home / ".claude.json").write_text(json.dumps(config))
        return {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",  # or it runs git to clone one
        }

    def has_prompt(self, args: Sequence[str]) -> bool:
        return arguments.has_prompt(args)

    def inherited(self, args: Sequence[str]) -> list[str]:
        return arguments.limiting(args)

    def conversations(self, env: Mapping[str, str], id_part: str) -> Iterator[Saved]:
        return history.conversations(env, id_part)

    def memory_of(self, conversation: Saved) -> Json:
        return {"config": conversation.config}

    def holders(self, conversation: Saved) -> Iterator[int]:
        return history.holders(conversation)

    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector:
        return Files(memory, pane_pid, launched_at)

    def keymap(self, setup: Setup) -> Keymap:
        return keybindings.read(setup)

    def keystrokes(self, text: str, is_command: bool, submit: bytes = ENTER) -> Sequence[bytes]:
        return [keystrokes.submitting(text, is_command, submit)]

    def clearing_keys(self, screen: Screen, clear: bytes) -> bytes:
        return keystrokes.clearing(screen, clear)

    def reply(self, ask: Ask, answer: Answer) -> Json:
        return asks.reply(ask.request, answer)

    def pick(self, dialog: Dialog, answer: Answer) -> Pick | None:
        if answer.verb == "choice" or (answer.verb == "deny" and dialog.kind not in ("trust", "permission")):
            return super().pick(dialog, answer)
        return keystrokes.pick(dialog, answer)


AGENT = Claude()

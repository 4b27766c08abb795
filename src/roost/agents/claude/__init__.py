"""Claude Code: its status file says what, its hooks say why, and its screen says whether typing is safe."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from roost.agents.base import Agent, Collector, Launch, Pick
from roost.agents.claude import decisions, hooks, keys, screen, status, transcript
from roost.agents.claude.collector import Files
from roost.agents.redaction import Mask
from roost.core.facts import Ask
from roost.core.signals import Answer, Dialog, Evidence, Json, Screen, Signal, Source

_LIMITING_FLAGS = ("--permission-mode", "--disallowedTools", "--disallowed-tools")
_SOURCES = {Source.STATUS: status, Source.HOOK: hooks, Source.SCREEN: screen, Source.TRANSCRIPT: transcript}


class Claude(Agent):
    name = command = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    tested_version = "2.1.358"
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

    def prepare(self, launch: Launch) -> tuple[list[str], Json]:
        home = launch.env.get("HOME") or os.path.expanduser("~")
        config = launch.env.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
        return ["--plugin-dir", hooks.write_plugin(launch)], {"config": os.path.join(launch.folder, config)}

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        keys = {"approved": ["scripted"], "rejected": []}
        config = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": keys}
        (home / ".claude.json").write_text(json.dumps(config))
        return {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def inherited(self, args: Sequence[str]) -> list[str]:
        kept, flag = [], ""
        for index, word in enumerate(args):
            flag = word.partition("=")[0] if word.startswith("-") else flag
            is_value = flag != "--permission-mode" or args[index - 1] == flag
            if flag in _LIMITING_FLAGS and (word.startswith("-") or is_value):
                kept.append(word)
        return kept

    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector:
        return Files(memory, pane_pid, launched_at)

    def read(self, evidence: Evidence) -> list[Signal]:
        signals: list[Signal] = _SOURCES[evidence.source].read(evidence.data)
        return signals

    def redact(self, evidence: Evidence, mask: Mask) -> Json:
        redacted: Json = _SOURCES[evidence.source].redact(evidence.data, mask)
        return redacted

    def keystrokes(self, text: str, is_command: bool) -> bytes:
        return keys.submitting(text, is_command)

    def clearing_keys(self, screen: Screen) -> bytes:
        return keys.clearing(screen)

    def reply(self, ask: Ask, answer: Answer) -> Json:
        return decisions.reply(ask.request, answer)

    def pick(self, dialog: Dialog, answer: Answer) -> Pick | None:
        return keys.pick(dialog, answer)

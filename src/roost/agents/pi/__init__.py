"""Pi: an extension of roost's reports what it does, takes prompts and holds the tools that need approval."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from roost.agents import json_fields
from roost.agents.base import Collector, KeyAnswer, Launch, LaunchPlan, ProtocolLink
from roost.agents.keymap import Keymap, SettingsContext
from roost.agents.pi import arguments, history, keybindings, screen
from roost.agents.pi.extension import ExtensionLink, JournalCollector
from roost.agents.protocol_agent import ProtocolAgent, UnavailableLink
from roost.agents.saved_conversations import SavedConversation
from roost.core.requests import LONGEST_DETAIL, Answer, Request
from roost.core.signals import Dialog, Json, Screen
from roost.core.text import shortened, squeezed

# The other options of the trust dialog are saved in Pi's settings.
_TRUST = {"allow": "Trust (this session only)", "deny": "Do not trust (this session only)"}


class Pi(ProtocolAgent):
    name = "pi"
    command = ("pi",)
    capabilities = frozenset(
        {"send", "answers", "errors", "asks", "interrupt", "commands", "tokens", "resume", "tools"}
    )
    install = "npm install -g @earendil-works/pi-coding-agent"
    tested_version = "1.10.0"
    child_variables = (
        *("AI_AGENT", "PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE"),
        *("PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL"),
    )
    settings_variables = (history.CONFIG_VARIABLE,)
    screen_words = screen.WORDS

    def prepare(self, launch: Launch) -> LaunchPlan:
        return arguments.plan(launch)

    def rejected_option(self, last_lines: str) -> str | None:
        said = squeezed(last_lines)
        return "extension" if "--extension" in said or arguments.EXTENSION in said else None

    def has_prompt(self, args: Sequence[str]) -> bool:
        return arguments.has_prompt(args)

    def inherited_args(self, args: Sequence[str]) -> list[str]:
        return arguments.inherited_args(args)

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        provider = {
            "baseUrl": model_url,
            "api": "anthropic-messages",
            "apiKey": "dummy",
            "models": [{"id": "scripted"}],
        }
        folder = home / ".pi" / "agent"
        folder.mkdir(parents=True)
        (folder / "models.json").write_text(json.dumps({"providers": {"scripted": provider}}))
        (folder / "settings.json").write_text(json.dumps({"defaultProvider": "scripted", "defaultModel": "scripted"}))
        return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def conversations(self, env: Mapping[str, str], id_part: str) -> Iterator[SavedConversation]:
        return history.conversations(env, id_part)

    def resume_memory(self, conversation: SavedConversation) -> Json:
        return {"config": conversation.config, "file": conversation.path}

    def pids_using(self, conversation: SavedConversation) -> Iterator[int]:
        return history.pids_using(conversation)

    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector:
        return JournalCollector(memory) if "journal" in memory else Collector(memory)

    def link(self, memory: Json) -> ProtocolLink:
        return (
            ExtensionLink(memory["socket"])
            if "socket" in memory
            else UnavailableLink("roost has only Pi's screen to go by")
        )

    def keymap(self, setup: SettingsContext) -> Keymap:
        return keybindings.read(setup)

    def screen(self, capture: str) -> Screen:
        return screen.read(capture)

    def request(self, asked: Json) -> Request:
        input = json_fields.table(asked, "input")
        command = json_fields.text(input, "command")
        others = ((key, value) for key, value in input.items() if not (command and key == "command"))
        lines = [command, *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in others)]
        detail = shortened("\n".join(filter(None, lines)), LONGEST_DETAIL)
        return Request(
            "permission", json_fields.text(asked, "tool") or "a tool", detail, files=json_fields.present(input, "path")
        )

    def key_answer(self, dialog: Dialog, answer: Answer) -> KeyAnswer | None:
        if dialog.kind != "trust":
            return super().key_answer(dialog, answer)
        label = _TRUST.get(answer.verb)
        return KeyAnswer(label) if label in dialog.options and not answer.message else None


AGENT = Pi()

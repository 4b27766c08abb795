"""Gemini CLI. Its description reads its title and screen, and its saved conversations say what was said."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roost.agents.base import Collector, Launch, Plan
from roost.agents.described import Described, conversations
from roost.agents.flags import by_flag
from roost.agents.gemini import chats
from roost.agents.gemini.collector import Chats
from roost.agents.redaction import Mask
from roost.core.signals import Evidence, Json, Signal, Source

_FILE = Path(__file__).with_name("gemini.toml")
_RESUMING = ("--resume", "-r")
_CHOOSING_A_CONVERSATION = (*_RESUMING, "--session-id", "--session-file")
_LIMITING = ("--sandbox", "-s", "--approval-mode", "--yolo", "-y", "--policy", "--admin-policy")


class Gemini(Described):
    markers = ("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH")
    patience = 4.0  # on a busy machine it takes over 20 s to draw
    late_sources = (Source.TRANSCRIPT,)

    def prepare(self, launch: Launch) -> Plan:
        if (resume := self.rules.resume) is None:
            return super().prepare(launch)
        is_cleared, flagged = launch.earlier.get("is_cleared", False), list(by_flag(launch.args, resume.switches))
        own_id = next((word.rpartition("=")[2] for flag, word in flagged[::-1] if flag == "--session-id"), None)
        if launch.conversation:
            kept = conversations.kept(resume, [word for flag, word in flagged if flag not in _CHOOSING_A_CONVERSATION])
            # Gemini cannot load a conversation that has had no prompt, so a new one stands for it.
            launch = replace(launch, args=tuple(kept), conversation=None if is_cleared else launch.conversation)
        elif own_id or any(flag in _RESUMING for flag, _ in flagged):
            launch = replace(launch, without=launch.without | {conversations.naming_flag(resume)})
        plan = super().prepare(launch)
        given = launch.env.get(chats.HOME_VARIABLE) or launch.env.get("HOME") or os.path.expanduser("~")
        home, id = launch.earlier.get("home", given), plan.memory.get("unannounced", own_id)
        if id is None and not any(flag in _RESUMING for flag, _ in flagged):
            return plan  # this version rejected roost's id, so nothing tells its files from another's
        memory = {"home": home, "folder": launch.folder, "id": id, "is_cleared": is_cleared}
        return Plan(plan.argv, {} if home == given else {chats.HOME_VARIABLE: home}, memory)

    def has_prompt(self, args: Sequence[str]) -> bool:
        """It is what a resume leaves out."""
        resume = self.rules.resume
        return resume is not None and list(args) != conversations.kept(resume, args)

    def inherited(self, args: Sequence[str]) -> list[str]:
        switches = self.rules.resume.switches if self.rules.resume else ()
        return [word for flag, word in by_flag(args, switches) if flag in _LIMITING]

    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector:
        return Chats(memory, pane_pid, launched_at) if "home" in memory else Collector(memory)

    def read(self, evidence: Evidence) -> list[Signal]:
        return chats.read(evidence.data) if evidence.source is Source.TRANSCRIPT else super().read(evidence)

    def redact(self, evidence: Evidence, mask: Mask) -> Json:
        if evidence.source is Source.TRANSCRIPT:
            return chats.redact(evidence.data, mask)
        return super().redact(evidence, mask)

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},  # otherwise it asks a model which model to use
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        (home / ".gemini").mkdir(exist_ok=True)
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        return {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": model_url}


AGENT = Gemini("gemini", _FILE.read_text("utf-8"), str(_FILE))
AGENT.description = None  # so that running sessions get the rules of a newer roost

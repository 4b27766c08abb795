"""Finding this launch's rollouts, and reading what is new in them."""

import contextlib
import copy
import os
import re
from collections.abc import Sequence

import psutil

from roost.agents import json_fields, jsonl
from roost.agents.base import Collector
from roost.agents.codex import rollout
from roost.core.signals import Evidence, Json, Source
from roost.system import processes

# A person can go back to an earlier conversation, and one that was left can still be in a turn.
CONVERSATIONS_FOLLOWED = 8
# Shorter than the fold's wait for word on how a turn ended.
SEARCH_INTERVAL = 0.3
CLOCK_SLACK = 0.05
_ROLLOUT = re.compile(r"(?P<home>/.*)/sessions/[\d/]*rollout-[^/]*\.jsonl")
_WANTED = (b'"event_msg"', b'"token_usage_record"', b'"call_id"', b'"turn_context"')
_GARBLED = {"problem": "the rollout holds entries that roost cannot read; the other sources carry on"}


class CodexCollector(Collector):
    def __init__(self, memory: Json, pane_pid: int, launched_at: float) -> None:
        super().__init__(memory)
        self._pane_pid = pane_pid
        self._home: str = memory["home"]
        self._is_hooked: bool = memory.get("is_hooked", False)
        self._read_up_to: float = memory.get("read_up_to", launched_at)
        # By path. A side conversation is followed only for as long as one of its turns is open.
        self._main: dict[str, Json] = copy.deepcopy(memory.get("main", {}))
        self._side: dict[str, Json] = copy.deepcopy(memory.get("side", {}))
        self._searched_at = 0.0
        self._were_open: set[str] = set()  # at the last search

    def memory(self) -> Json:
        kept = ("home", "is_hooked", "read_up_to", "main", "side")
        return copy.deepcopy({name: getattr(self, f"_{name}") for name in kept})

    def collect(self, hooks: Sequence[Evidence], now: float) -> list[Evidence]:
        evidence = [piece for hook in hooks for piece in self._note_rollout(hook)]
        if not self._is_hooked and now - self._searched_at >= SEARCH_INTERVAL:
            self._searched_at = now
            found = [path for path in self._open_rollouts() if path in self._main or _is_main(path)]
            for path in found[-CONVERSATIONS_FOLLOWED:]:
                self._follow(path)
        for path in self._main:
            evidence += self._read_main(path, now)
        for path in list(self._side):
            evidence += self._read_side(path, now)
        return evidence

    def _note_rollout(self, hook: Evidence) -> list[Evidence]:
        """Note the rollout that a hook names. Only that file tells a side chat's hooks from the main one's."""
        path, key = json_fields.text(hook.data, "transcript_path"), json_fields.text(hook.data, "turn_id")
        event, is_subagent = hook.data.get("hook_event_name"), "agent_id" in hook.data
        if not path or "\0" in path or not key or event not in ("UserPromptSubmit", "SubagentStart", "PreCompact"):
            return []
        self._is_hooked = self._is_hooked or event == "UserPromptSubmit"
        if not is_subagent and (path in self._main or _is_main(path) is not False):
            self._follow(path)
            return []
        tail = self._side.setdefault(path, {"open": []})
        tail["open"] = sorted({*tail["open"], key})
        began = {"turn_id": key, "thread_id": hook.data.get("session_id"), "text": hook.data.get("prompt")}
        before = hook.at - CLOCK_SLACK
        return [] if is_subagent else [Evidence(before, Source.TRANSCRIPT, began | {"type": "side_turn_began"})]

    def _follow(self, path: str) -> None:
        if found := _ROLLOUT.fullmatch(path):
            self._home = found["home"]  # a wrapper script may have chosen another
        if all(os.path.realpath(path) != os.path.realpath(known) for known in self._main):
            self._main[path] = {"since": self._read_up_to, "turn": {}}
            self._main = dict(list(self._main.items())[-CONVERSATIONS_FOLLOWED:])

    def _open_rollouts(self) -> list[str]:
        """Without hooks nothing names the rollouts, but Codex keeps them open. One that it runs lies deeper.

        As it starts it also reads those of other sessions. Only Linux tells how a file was opened, so elsewhere one
        counts once it is still open at the next search.
        """
        were_open, self._were_open = self._were_open, set()
        with contextlib.suppress(psutil.Error):
            for process in processes.children(psutil.Process(self._pane_pid), recursive=True):
                modes = ((file.path, getattr(file, "mode", None)) for file in process.open_files())
                if held := {path: mode for path, mode in modes if mode != "r" and _ROLLOUT.fullmatch(path)}:
                    self._were_open = set(held)
                    return sorted(path for path, mode in held.items() if mode or path in were_open)
        return []

    def _read_main(self, path: str, now: float) -> list[Evidence]:
        tail, evidence, is_garbled = self._main[path], [], False
        for line in jsonl.new_lines(path, tail):
            if b'"payload"' in line and not any(word in line for word in _WANTED):
                continue
            entry = jsonl.parse_line(line)
            if (written_at := jsonl.time_of(entry)) is None or "payload" not in entry:
                is_garbled = True
            elif written_at > tail["since"] and (trimmed := rollout.trim(entry, tail["turn"])):
                self._read_up_to = max(self._read_up_to, written_at)
                evidence.append(Evidence(min(written_at, now), Source.TRANSCRIPT, trimmed))
        return [*evidence, Evidence(now, Source.TRANSCRIPT, _GARBLED)] if is_garbled else evidence

    def _read_side(self, path: str, now: float) -> list[Evidence]:
        """No hook reports a subagent's turn that fails or is refused."""
        tail, evidence = self._side[path], []
        for line in jsonl.new_lines(path, tail):
            if any(ending.encode() in line for ending in rollout.ENDINGS):
                payload = json_fields.table(jsonl.parse_line(line), "payload")
                if payload.get("type") in rollout.ENDINGS and (key := payload.get("turn_id")) in tail["open"]:
                    tail["open"].remove(key)
                    evidence.append(Evidence(now, Source.TRANSCRIPT, {"type": "side_turn_ended", "turn_id": key}))
        if not tail["open"]:
            del self._side[path]
        return evidence


def _is_main(path: str) -> bool | None:
    """False for the rollout of a subagent, the automatic reviewer or a side chat. None while it does not say."""
    try:
        with open(path, "rb") as file:
            meta = json_fields.table(jsonl.parse_line(file.readline(jsonl.FIRST_READ)), "payload")
    except OSError:
        return None
    return not rollout.is_side_thread(meta) if meta else None

"""Finding this launch's status file and transcripts, and reading what is new in them."""

import contextlib
import copy
import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import psutil

from roost.agents import json_fields, jsonl
from roost.agents.base import Collector
from roost.agents.claude import mcp_servers, status_file, transcript
from roost.agents.claude.json_files import table_in
from roost.agents.claude.teammates import Teammates
from roost.agents.claude.user_hooks import UserHooks
from roost.core.signals import Evidence, Json, Source
from roost.system import processes
from roost.system.clock import clock

# The file is rewritten in place, so a read can find it empty. One that stays so is broken.
PARTIAL_WRITE_TIMEOUT = 1.0
CLOCK_SLACK = 0.05
_WANTED = (b'"user"', b'"assistant"', b'"system"', b'"queue-operation"', b'"hook_permission_decision"', b'"human"')
_UNWANTED = b'{"type":"api-request'


class ClaudeCollector(Collector):
    def __init__(self, memory: Json, pane_pid: int, launched_at: float) -> None:
        super().__init__(memory)
        self._pane_pid, self._launched_at = pane_pid, launched_at
        self._config: str = memory["config"]
        self._pid: int | None = memory.get("pid")
        self._status: Json | None = memory.get("status")
        self._conversation: str | None = memory.get("conversation")
        self._transcript: str | None = memory.get("transcript")
        self._tails: dict[str, Json] = memory.get("tails", {})  # by path: offset, since, and the turn's key
        self._project: str | None = memory.get("project")  # only until its MCP servers have been reported
        self._switched_at = launched_at
        self._unreadable_since: float | None = None
        self._user_hooks, self._teammates = UserHooks(memory.get("skills", ())), Teammates(memory.get("teammates", {}))

    @property
    def folder(self) -> str:
        return os.path.join(self._config, "sessions")

    def is_own_file(self, name: str) -> bool:
        return name == f"{self._pid}.json" if self._pid else name.endswith(".json")

    def memory(self) -> Json:
        kept = ("config", "pid", "status", "conversation", "transcript", "tails")
        return copy.deepcopy(
            {name: getattr(self, f"_{name}") for name in kept}
            | {"teammates": self._teammates.memory(), "skills": self._user_hooks.skills}
        )

    def collect(self, hooks: Sequence[Evidence], now: float) -> list[Evidence]:
        evidence = self._read_servers(now)
        self._follow_relocation()
        if (pid := self._find_agent_pid(hooks)) and pid != self._pid:
            self._pid, self._status = pid, None
            at = min([now, *(hook.at for hook in hooks if hook.pid == pid)]) - CLOCK_SLACK
            evidence.append(Evidence(at, Source.PROCESS, {"Identified": {"pid": pid}}))
        finished = [path for hook in hooks if hook.pid == self._pid and (path := self._note_transcripts(hook))]
        if self._pid:
            evidence += self._read_status(now)
        for path in list(self._tails):
            evidence += self._read_transcript(path, now)
        for path in finished:
            self._tails.pop(path, None)
        if self._pid:
            evidence += self._teammates.collect(self._config, self._pid, self._status or {}, [*hooks, *evidence], now)
            evidence += self._user_hooks.collect(self._config, self._pid, hooks, now)
        return evidence

    def _read_servers(self, now: float) -> list[Evidence]:
        project, self._project = self._project, None
        request = project and mcp_servers.request(project, self._config)
        return [Evidence(now, Source.PROCESS, {"AskForeseen": {"request": asdict(request)}})] if request else []

    def _find_agent_pid(self, hooks: Sequence[Evidence]) -> int | None:
        """The agent's process. A wrapper script may stand above it, and agents that it started below."""
        if self._pid and psutil.pid_exists(self._pid):
            # Its agents view moves the conversation to another process, and the first only shows that one.
            job = self._status_record(self._pid).get("parkedJobId")
            return (
                next(
                    (pid for pid in self._pids_started_since_launch() if self._status_record(pid).get("jobId") == job),
                    None,
                )
                if job
                else None
            )
        depths = {pid: processes.depth_below(pid, self._pane_pid) for pid in self._pids_started_since_launch()}
        depths |= {hook.pid: processes.depth_below(hook.pid, self._pane_pid) for hook in hooks if hook.pid}
        below = {pid: depth for pid, depth in depths.items() if depth is not None}
        first = None if self._pid else next((hook.pid for hook in hooks), None)
        return min(below, key=below.__getitem__, default=first)

    def _pids_started_since_launch(self) -> Iterator[int]:
        """The processes whose files were written since the launch. A killed one leaves its file behind."""
        with contextlib.suppress(OSError), os.scandir(self.folder) as entries:
            for entry in entries:
                pid, _, kind = entry.name.partition(".")
                with contextlib.suppress(OSError):
                    if kind == "json" and pid.isdecimal() and self._is_fresh(entry.stat()):
                        yield int(pid)

    def _is_fresh(self, stat: os.stat_result) -> bool:
        return clock.from_stamp(stat.st_mtime) >= self._launched_at - CLOCK_SLACK

    def _status_record(self, pid: int) -> Json:
        """Only the first value counts: a shorter record is followed by the end of the longer one that it replaced."""
        return table_in(os.path.join(self.folder, f"{pid}.json"))

    def _read_status(self, now: float) -> list[Evidence]:
        assert self._pid
        record = self._status_record(self._pid)
        try:
            stat = os.stat(os.path.join(self.folder, f"{self._pid}.json"))
        except OSError:
            stat = None
        was_written = self._status is not None and "problem" not in self._status  # by this launch
        if record and stat and (was_written or self._is_fresh(stat)):
            self._unreadable_since, at = None, min(clock.from_stamp(stat.st_mtime), now)
            self._follow_conversation(json_fields.text(record, "sessionId"), at)
            data = {key: record[key] for key in status_file.KEPT_KEYS if key in record}
        else:
            self._unreadable_since = self._unreadable_since or now
            if now - self._unreadable_since < PARTIAL_WRITE_TIMEOUT:
                return []
            at, data = now, {"problem": f"the status file is {'not valid JSON' if stat else 'missing'}"}
        if data == self._status:
            return []
        self._status = data
        return [Evidence(at, Source.STATUS, data, self._pid)]

    def _follow_conversation(self, conversation: str | None, at: float) -> None:
        """Without hooks nothing names the transcript, and it exists only after the first prompt."""
        if not conversation:
            return
        if conversation != self._conversation:
            self._conversation, self._switched_at = (conversation, at if self._conversation else self._launched_at)
        if not (self._transcript or "").endswith(f"{conversation}.jsonl") and self._status:
            pattern = os.path.join(glob.escape(self._config), "projects", "*", f"{glob.escape(conversation)}.jsonl")
            for path in glob.glob(pattern) if "promptedAt" in self._status else ():
                self._switch(path, self._switched_at)

    def _follow_relocation(self) -> None:
        """When the agent moves, its transcripts move too. Reading goes on from the same offsets."""
        old = self._transcript
        if not old or not self._tails.get(old, {}).get("offset") or os.path.exists(old):
            return
        pattern = os.path.join(glob.escape(self._config), "projects", "*", glob.escape(os.path.basename(old)))
        if new := next(glob.iglob(pattern), None):
            before, after = old.removesuffix(".jsonl"), new.removesuffix(".jsonl")
            self._tails = {path.replace(before, after, 1): tail for path, tail in self._tails.items()}
            self._transcript = new

    def _note_transcripts(self, hook: Evidence) -> str | None:
        """Note the transcripts that a hook names, and return one that has just been finished."""
        path, subagent = json_fields.text(hook.data, "transcript_path"), json_fields.text(hook.data, "agent_id")
        if not path or path.count(os.sep) < 3 or "\0" in path:
            return None
        if hook.data.get("hook_event_name") == "SessionStart":
            self._config = path.rsplit(os.sep, 3)[0] or os.sep  # a wrapper script may have chosen another
        if self._transcript and os.path.basename(path) == os.path.basename(self._transcript):
            path = self._transcript if os.path.exists(self._transcript) else path  # the hook may be from before a move
        if path != self._transcript and not subagent:
            self._switch(path, hook.at)
        if not subagent or not re.fullmatch(r"[\w-]+", subagent):
            return None
        own = os.path.join(path.removesuffix(".jsonl"), "subagents", f"agent-{subagent}.jsonl")
        if hook.data.get("hook_event_name") == "PermissionRequest":
            self._tails.setdefault(own, {"since": self._launched_at})
        return own if hook.data.get("hook_event_name") == "SubagentStop" else None

    def _switch(self, path: str, at: float) -> None:
        """The transcript before is kept until the next switch, since its last entries may be yet to come."""
        self._tails = {old: tail for old, tail in self._tails.items() if old == self._transcript or "subagents" in old}
        self._tails.setdefault(path, {"since": max(at - CLOCK_SLACK, self._launched_at)})
        self._transcript = path

    def _read_transcript(self, path: str, now: float) -> list[Evidence]:
        tail, evidence = self._tails[path], []
        for line in jsonl.new_lines(path, tail):
            if line.startswith(_UNWANTED) or not any(word in line for word in _WANTED):
                continue
            entry = jsonl.parse_line(line)
            self._user_hooks.note_skill(entry)
            at = min(jsonl.time_of(entry) or now, now)
            if at >= tail["since"] and (trimmed := transcript.trim(entry)):
                tail["key"] = json_fields.text(entry, "promptId") or tail.get("key")
                evidence.append(Evidence(at, Source.TRANSCRIPT, trimmed | {"promptId": tail["key"]}))
        return evidence

"""Detects when one of the user's own hooks may be about to decide a permission request.

Claude Code draws its prompt and reports that it is waiting while such a hook is still running, so neither proves that
the user is needed. The settings show whether there is such a hook, and its process shows when it has finished.
"""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from roost.agents import json_fields
from roost.agents.claude import hook_settings, hooks
from roost.core.signals import Evidence, Json, Source
from roost.system import processes

# A hook that takes longer is probably itself waiting for the user.
COMMAND_HOOK_TIMEOUT = 10.0
# A hook that is a request to a server or a model has no process to watch.
OTHER_HOOK_TIMEOUT = 5.0
# The agent acts on a hook's output within about 60 ms, and later on a loaded machine.
DECISION_DELAY = 0.7
# All the hooks for one request have been started within this time.
HOOK_START_DELAY = 0.3
START_TIME_TOLERANCE = 1.0
_JUST_BEFORE = 0.001
_SKILL_TEXT = re.compile(r"Base directory for this skill: (.+)")


@dataclass
class _PendingRequest:
    request: Evidence
    running: list[psutil.Process] | None = None


class UserHooks:
    """Reports requests that should not become asks yet.

    Only `skills` survives a restart of the daemon. After one, a wait for a hook runs to its timeout.
    """

    def __init__(self, skills: Sequence[str]) -> None:
        self._watched: list[_PendingRequest] = []
        self.skills = list(skills)  # the folders of the loaded skills, whose hooks apply from then on

    def note_skill(self, entry: Json) -> None:
        """Remember the skill whose text this entry of a transcript holds, if it holds one."""
        message = json_fields.table(entry, "message") if entry.get("isMeta") else {}
        for block in json_fields.tables(message, "content"):
            if (found := _SKILL_TEXT.match(json_fields.text(block, "text") or "")) and found[1] not in self.skills:
                self.skills.append(found[1])

    def collect(self, config: str, agent: int, heard: Sequence[Evidence], now: float) -> list[Evidence]:
        evidence = []
        for request in (hook for hook in heard if hook.pid == agent and _can_be_deferred(hook.data)):
            if not (kinds := {handler.get("type") for handler in _handlers(config, agent, request.data, self.skills)}):
                continue
            within = COMMAND_HOOK_TIMEOUT if "command" in kinds else OTHER_HOOK_TIMEOUT
            evidence.append(_deferral(request, request.at - _JUST_BEFORE, within))
            self._watched += [_PendingRequest(request)] if kinds == {"command"} else []
        for watched in [each for each in self._watched if now - each.request.at >= HOOK_START_DELAY]:
            running = _sibling_hooks(watched.request) if watched.running is None else watched.running
            watched.running = list(filter(processes.is_alive, running))
            if now - watched.request.at > COMMAND_HOOK_TIMEOUT:
                self._watched.remove(watched)
            elif not watched.running:
                self._watched.remove(watched)
                evidence.append(_deferral(watched.request, now, DECISION_DELAY))
        return evidence


def _can_be_deferred(data: Json) -> bool:
    return data.get("hook_event_name") == "PermissionRequest" and json_fields.text(data, "channel") is not None


def _deferral(request: Evidence, at: float, within: float) -> Evidence:
    data = {"hook_event_name": hooks.DEFERRAL, "channel": request.data["channel"], "within": within}
    return Evidence(at, Source.HOOK, data, request.pid)


def _handlers(config: str, agent: int, request: Json, skills: Sequence[str]) -> list[Json]:
    """Return the user's handlers for a request. Arguments are read from the process, as a wrapper may add some."""
    args, folders = [], [json_fields.text(request, "cwd") or "/"]
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(agent)
        args = process.cmdline()[1:]
        # Its working folder follows its shell's, but PWD still names the one that it started in.
        folders = [process.environ().get("PWD") or process.cwd(), *folders]
    found = hook_settings.permission_handlers(request, config, folders, args, skills)
    return [handler for handler in found if not hooks.is_roost_handler(handler)]


def _sibling_hooks(request: Evidence) -> list[psutil.Process]:
    """Return the processes that the agent started together with roost's hook, whose id is in its channel's name."""
    found = []
    with contextlib.suppress(psutil.Error, ValueError, IndexError):
        own = psutil.Process(int(request.data["channel"].split(".")[1]))
        for other in processes.children(psutil.Process(own.ppid())):
            with contextlib.suppress(psutil.Error):
                is_together = abs(other.create_time() - own.create_time()) < START_TIME_TOLERANCE
                if is_together and other.cmdline() != own.cmdline():  # not roost's hook for another call
                    found.append(other)
    return found

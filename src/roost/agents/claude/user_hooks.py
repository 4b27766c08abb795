"""Whether a person's own hook may be about to decide a permission request.

Claude Code draws its prompt and says that it waits while such a hook is still running, so neither shows that a person
is needed. The settings say whether there is such a hook, and its process says when it has had its say.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from roost.agents import json_fields
from roost.agents.claude import hook_settings, hooks
from roost.core.signals import Evidence, Json, Source
from roost.system import processes

# A hook that takes longer is probably waiting for the person itself.
COMMAND_DECIDES_WITHIN = 10.0
# A hook that is a request to a server or a model has no process to watch.
OTHER_DECIDES_WITHIN = 5.0
# The agent acts on a hook's output within about 60 ms, and later on a loaded machine.
DECISION_SHOWS_WITHIN = 0.7
# The hooks of one request are started together, one after the other.
ALL_STARTED_WITHIN = 0.3
STARTED_TOGETHER_WITHIN = 1.0
_JUST_BEFORE = 0.001


@dataclass
class _Watched:
    request: Evidence
    running: list[psutil.Process] | None = None


class OwnHooks:
    """It keeps nothing across a restart of the daemon, after which the wait just runs to its limit."""

    def __init__(self) -> None:
        self._watched: list[_Watched] = []

    def collect(self, config: str, agent: int, heard: Sequence[Evidence], now: float) -> list[Evidence]:
        evidence = []
        for request in (hook for hook in heard if hook.pid == agent and _can_be_deferred(hook.data)):
            if not (kinds := {handler.get("type") for handler in _handlers(config, agent, request.data)}):
                continue
            within = COMMAND_DECIDES_WITHIN if "command" in kinds else OTHER_DECIDES_WITHIN
            evidence.append(_deferral(request, request.at - _JUST_BEFORE, within))
            self._watched += [_Watched(request)] if kinds == {"command"} else []
        for watched in [each for each in self._watched if now - each.request.at >= ALL_STARTED_WITHIN]:
            running = _started_with(watched.request) if watched.running is None else watched.running
            watched.running = list(filter(processes.is_alive, running))
            if now - watched.request.at > COMMAND_DECIDES_WITHIN:
                self._watched.remove(watched)
            elif not watched.running:
                self._watched.remove(watched)
                evidence.append(_deferral(watched.request, now, DECISION_SHOWS_WITHIN))
        return evidence


def _can_be_deferred(data: Json) -> bool:
    return data.get("hook_event_name") == "PermissionRequest" and json_fields.text(data, "channel") is not None


def _deferral(request: Evidence, at: float, within: float) -> Evidence:
    data = {"hook_event_name": hooks.DEFERRAL, "channel": request.data["channel"], "within": within}
    return Evidence(at, Source.HOOK, data, request.pid)


def _handlers(config: str, agent: int, request: Json) -> list[Json]:
    """The process is asked for its arguments, since a wrapper script or an alias may have added some."""
    args, folders = [], [json_fields.text(request, "cwd") or "/"]
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(agent)
        args = process.cmdline()[1:]
        # Its present folder follows its shell's, while PWD still names the one that it started in.
        folders = [process.environ().get("PWD") or process.cwd(), *folders]
    found = hook_settings.deciding(json_fields.text(request, "tool_name") or "", config, folders, args)
    return [handler for handler in found if not hooks.is_roosts(handler)]


def _started_with(request: Evidence) -> list[psutil.Process]:
    """The processes that the agent started together with roost's own hook, whose id is in its channel's name."""
    found = []
    with contextlib.suppress(psutil.Error, ValueError, IndexError):
        own = psutil.Process(int(request.data["channel"].split(".")[1]))
        for other in processes.children(psutil.Process(own.ppid())):
            with contextlib.suppress(psutil.Error):
                is_together = abs(other.create_time() - own.create_time()) < STARTED_TOGETHER_WITHIN
                if is_together and other.cmdline() != own.cmdline():  # roost's hooks for other calls are alike
                    found.append(other)
    return found

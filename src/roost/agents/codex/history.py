"""The conversations that Codex has saved, and which process has one open."""

import contextlib
import os
from collections.abc import Iterator, Mapping

import psutil

from roost.agents import saved, shapes
from roost.agents.codex import rollout
from roost.core.signals import Json

VARIABLE, DEFAULT = "CODEX_HOME", ".codex"


def conversations(env: Mapping[str, str], id_part: str) -> Iterator[saved.Saved]:
    home = saved.config_folder(env, VARIABLE, DEFAULT)
    return saved.newest_first(home, "sessions/**/rollout-*.jsonl", id_part, _opening)


def holders(conversation: saved.Saved) -> Iterator[int]:
    """Codex keeps the rollout open, in its own process or in its shared server."""
    path = os.path.realpath(conversation.path)
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if "codex" in process.name() and any(file.path == path for file in process.open_files()):
                yield process.pid


def _opening(path: str, entries: Iterator[Json]) -> saved.Opening | None:
    meta = shapes.table(next(entries, {}), "payload")
    if rollout.is_of_side_thread(meta):
        return None
    for entry in entries:
        payload, slim = shapes.table(entry, "payload"), rollout.slimmed(entry, {}) or {}
        if slim.get("type") == "UserMessage" or payload.get("type") == "user_message":  # as older releases wrote it
            prompt = shapes.text(slim, "text") or shapes.text(payload, "message") or ""
            return saved.Opening(shapes.text(meta, "id"), shapes.text(meta, "cwd"), prompt)
    return None

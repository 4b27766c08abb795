"""The conversations that Pi has saved. Nothing tells whether one is open: Pi neither locks its file nor holds it."""

from collections.abc import Iterator, Mapping

from roost.agents import saved, shapes
from roost.core.signals import Json

VARIABLE, DEFAULT = "PI_CODING_AGENT_DIR", ".pi/agent"


def conversations(env: Mapping[str, str], id_part: str) -> Iterator[saved.Saved]:
    return saved.newest_first(saved.config_folder(env, VARIABLE, DEFAULT), "sessions/*/*.jsonl", id_part, _opening)


def _opening(path: str, entries: Iterator[Json]) -> saved.Opening | None:
    header = next(entries, {})
    for entry in entries:
        if (message := shapes.table(entry, "message")).get("role") == "user":
            parts = (shapes.text(part, "text") or "" for part in shapes.tables(message, "content"))
            prompt = shapes.text(message, "content") or "".join(parts)
            return saved.Opening(shapes.text(header, "id"), shapes.text(header, "cwd"), prompt)
    return None

"""Another machine's roost, and how what is there is named here. It is stored, so a new field needs a default."""

import re
from dataclasses import dataclass
from typing import Any

from roost.core.signals import Json

_NAMES = ("name", "session", "parent", "team")
_BEFORE_A_NAME = re.compile(
    r"`roost (?:attach|interrupt|outbox|resume|stop|diff|show|rm(?: --force)?|(?:pr|goal) [a-z]+) (?=\w)|^Did you mean "
)


@dataclass(frozen=True)
class Known:
    """Enough of a session to list it while its host cannot be reached."""

    name: str
    agent: str
    folder: str
    created_at: float


@dataclass(frozen=True)
class Host:
    name: str
    destination: str
    options: tuple[str, ...] = ()  # for ssh
    event: int | None = None  # the latest of its own that is in our journal
    contact_at: float = 0.0
    is_lost: bool = False  # its sessions have been announced as unknown
    sessions: tuple[Known, ...] = ()


def split(name: str) -> tuple[str | None, str]:
    """The host, if there is one, and the name or id there."""
    host, slash, rest = name.partition("/")
    return (host, rest) if slash else (None, name)


def qualified(host: str, value: Any) -> Any:
    """A host's JSON, with the names and ids by which it is asked for here."""
    if isinstance(value, list):
        return [qualified(host, each) for each in value]
    if not isinstance(value, dict):
        return value
    keys = list(_NAMES)
    if "session" in value and "id" in value:  # an ask or a message
        keys.append("id")
    elif "origin" in value:  # a prompt
        keys.append("message")
    named: Json = {key: f"{host}/{value[key]}" for key in keys if isinstance(value.get(key), str)}
    named |= {key: qualified(host, value[key]) for key in ("goal", "prompts") if key in value}
    if isinstance(value.get("asks"), list):
        named |= {"host": host, "asks": [f"{host}/{id}" for id in value["asks"]]}
    if value.get("kind") in ("ask", "message", "alert") and value.get("subject"):
        named["subject"] = f"{host}/{value['subject']}"
    return value | named


def qualified_error(host: str, error: Json) -> Json:
    """A command that it suggests must not mean a session of the same name here."""
    hint = _BEFORE_A_NAME.sub(lambda found: f"{found[0]}{host}/", str(error.get("hint", "")))
    return {"code": str(error.get("code")), "message": f"{host}: {error.get('message')}", "hint": hint}

"""Another machine's roost, and how what is there is named here. It is stored, so a new field needs a default."""

import re
from dataclasses import dataclass

from roost.core.signals import Json
from roost.core.versions import version_key

_BEFORE_A_NAME = re.compile(
    r"`roost (?:attach|interrupt|outbox|resume|stop|diff|show|rm(?: --force)?|wait --message|(?:pr|goal) [a-z]+) (?=\w)"
    r"|^Did you mean "
)


@dataclass(frozen=True)
class KnownSession:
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
    sessions: tuple[KnownSession, ...] = ()


def split(name: str) -> tuple[str | None, str]:
    """The host, if there is one, and the name or id there."""
    host, slash, rest = name.partition("/")
    return (host, rest) if slash else (None, name)


def upgrade_advice(host: str, theirs: str | None, ours: str) -> str:
    """Which machine to upgrade when the two do not understand each other."""
    if theirs is None or version_key(theirs) == version_key(ours):
        return f"Install roost {ours} on {host}, as on this machine."
    if version_key(theirs) < version_key(ours):
        return f"Upgrade roost on {host}: it has {theirs}, and this machine has {ours}."
    return f"Upgrade roost on this machine: it has {ours}, and {host} has {theirs}."


def qualified_error(host: str, error: Json) -> Json:
    """A command that it suggests must not mean a session of the same name here."""
    hint = _BEFORE_A_NAME.sub(lambda found: f"{found[0]}{host}/", str(error.get("hint", "")))
    return {"code": str(error.get("code")), "message": f"{host}: {error.get('message')}", "hint": hint}

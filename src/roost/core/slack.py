"""The Slack bridge's records. They are stored, so a new field needs a default."""

import re
from dataclasses import dataclass, field
from typing import Literal

from roost.core.signals import Json


@dataclass(frozen=True)
class ChannelLink:
    """A session's channel. It outlives the session until all is posted and the channel is archived."""

    id: str
    session: str  # its id
    name: str  # the session's
    channel: str | None = None  # None until Slack has made it
    channel_name: str = ""
    collaborators: dict[str, str] = field(default_factory=dict)  # their names, by user id
    turn: int = 0  # turns before this one have been posted
    thread: str | None = None  # where the turn before that one was answered
    heard_until: str = "0"  # the channel's history has been read up to this timestamp
    is_ended: bool = False
    restored_from: float | None = None  # the wall time of the backup that it came from, until the channel is told

    @property
    def wanted_name(self) -> str:
        return "roost-" + re.sub(r"[^a-z0-9_-]", "-", self.name.lower())


@dataclass(frozen=True)
class Post:
    """A message, file, reaction or change of membership to send to a channel."""

    kind: Literal["message", "status", "file", "reaction", "invitation", "removal"]
    text: str = ""  # for a reaction, the emoji's name
    blocks: tuple[Json, ...] = ()
    thread: str | None = None
    target: str = ""  # the message to react to, the user to invite or remove, or the file's name


@dataclass(frozen=True)
class IncomingEvent:
    """Something that a person did in Slack."""

    id: str  # the same however often it is delivered
    kind: Literal["message", "click", "command"]
    channel: str
    user: str
    at: float
    text: str = ""  # for a click, the button's value
    ts: str = ""
    thread: str | None = None
    files: tuple[Json, ...] = ()
    action: str = ""
    inputs: Json = field(default_factory=dict)  # what was filled in above the button
    response_url: str | None = None

    @property
    def key(self) -> str:
        """The message's idempotency key in the outbox. It also records the thread in which to answer."""
        return f"slack/{self.channel}/{self.ts}/{self.thread or ''}"


def source_message(key: str | None, link: ChannelLink) -> tuple[str, str | None] | None:
    """Returns the Slack message and thread that an outbox key names, if they are in the link's channel."""
    found = re.fullmatch(r"slack/(\w+)/([\d.]+)/([\d.]*)", key or "")
    return (found[2], found[3] or None) if found and found[1] == link.channel else None

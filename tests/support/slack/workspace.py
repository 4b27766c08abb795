"""Channels and messages, and the methods of the Web API that change them."""

import json
import re
import time
from dataclasses import dataclass, field

from support.slack import rules

BOT, OWNER, FRIEND, STRANGER = "U0BOT", "U0OWNER", "U0FRIEND", "U0STRANGER"


class Refusal(Exception):
    pass


@dataclass
class Message:
    ts: str
    user: str
    text: str
    thread: str | None = None
    blocks: list = field(default_factory=list)
    extra: dict = field(default_factory=dict)
    reactions: list = field(default_factory=list)
    edits: int = 0

    @property
    def shown(self):
        texts = [part["text"] for part in rules.objects(self.blocks) if isinstance(part.get("text"), str)]
        return "\n".join(texts) if self.blocks else self.text

    @property
    def buttons(self):
        return {part["text"]["text"]: part for part in rules.objects(self.blocks) if part.get("type") == "button"}

    def payload(self):
        optional = {"thread_ts": self.thread, "blocks": self.blocks, "bot_id": self.user == BOT and "B0BOT"}
        known = {"type": "message", "ts": self.ts, "user": self.user, "text": self.text}
        return known | {key: value for key, value in optional.items() if value} | self.extra


@dataclass
class Channel:
    id: str
    name: str
    members: set = field(default_factory=lambda: {BOT})
    messages: list = field(default_factory=list)
    is_archived: bool = False


class Workspace:
    def __init__(self):
        self.channels, self.files, self.whispers, self.mentions = {}, {}, [], []
        self._latest = 0.0

    def add(self, channel, user, text, **more):
        self._latest = max(time.time(), self._latest + 0.00001)
        channel.messages.append(Message(f"{self._latest:.6f}", user, text, **more))
        return channel.messages[-1]

    def auth_test(self, call):
        return {"user": "roost", "user_id": BOT, "team": "Acme"}

    def conversations_create(self, call):
        assert call["is_private"] in (True, "1", "true")
        if not re.fullmatch(r"[a-z0-9_-]{1,80}", call["name"]):
            raise Refusal("invalid_name_specials")
        if any(channel.name == call["name"] for channel in self.channels.values()):
            raise Refusal("name_taken")
        id = f"C{len(self.channels) + 1:04}"
        self.channels[id] = Channel(id, call["name"])
        return {"channel": {"id": id, "name": call["name"]}}

    def conversations_invite(self, call):
        channel = self._open(call)
        if call["users"] not in (OWNER, FRIEND, STRANGER):
            raise Refusal("user_not_found")
        if call["users"] in channel.members:
            raise Refusal("already_in_channel")
        channel.members.add(call["users"])

    def conversations_kick(self, call):
        if call["user"] not in self._open(call).members:
            raise Refusal("not_in_channel")
        self._open(call).members.remove(call["user"])

    def conversations_archive(self, call):
        if self._channel(call).is_archived:
            raise Refusal("already_archived")
        self._channel(call).is_archived = True

    def conversations_history(self, call):
        messages = self._channel(call).messages
        latest = {reply.thread: {"latest_reply": reply.ts} for reply in messages}
        return _page([m.payload() | latest.get(m.ts, {}) for m in reversed(messages) if not m.thread], call)

    def conversations_replies(self, call):
        return _page([m.payload() for m in self._channel(call).messages if call["ts"] in (m.ts, m.thread)], call)

    def chat_postMessage(self, call):
        channel = self._open(call)
        assert call["unfurl_links"] is False
        return {"ts": self.add(channel, BOT, thread=call.get("thread_ts"), **self._content(call)).ts}

    def chat_update(self, call):
        message = self._message(call, call["ts"])
        vars(message).update(self._content(call), edits=message.edits + 1)

    def chat_postEphemeral(self, call):
        if call["user"] not in self._open(call).members:
            raise Refusal("user_not_in_channel")
        self.whisper(call["user"], call)

    def whisper(self, user, call):
        self.whispers.append((user, Message("", BOT, **self._content(call)).shown))

    def reactions_add(self, call):
        message = self._message(call, call["timestamp"])
        if call["name"] in message.reactions:
            raise Refusal("already_reacted")
        message.reactions.append(call["name"])

    def files_completeUploadExternal(self, call):
        [file] = json.loads(call["files"])
        self.add(
            self._open({"channel": call["channel_id"]}), BOT, "", thread=call.get("thread_ts"), extra={"files": [file]}
        )
        return {"files": [file]}

    def _content(self, call):
        if len(call["text"]) > 4000:
            raise Refusal("msg_too_long")
        if not rules.are_valid(call.get("blocks", [])):
            raise Refusal("invalid_blocks")
        self.mentions += rules.mentions(call)
        return {"text": call["text"], "blocks": call.get("blocks", [])}

    def _channel(self, call):
        if call["channel"] not in self.channels:
            raise Refusal("channel_not_found")
        return self.channels[call["channel"]]

    def _open(self, call):
        if self._channel(call).is_archived:
            raise Refusal("is_archived")
        return self._channel(call)

    def _message(self, call, ts):
        if message := next((message for message in self._open(call).messages if message.ts == ts), None):
            return message
        raise Refusal("message_not_found")


def _page(messages, call):
    """Smaller than any that is asked for, as Slack's may be."""
    messages = [message for message in messages if float(message["ts"]) > float(call.get("oldest", 0))]
    start = int(call.get("cursor", 0))
    more = {"response_metadata": {"next_cursor": str(start + 15)}} if len(messages) > start + 15 else {}
    return {"messages": messages[start : start + 15], **more}

"""A channel, as the people in it have it."""

import uuid

from support.slack.workspace import BOT, OWNER
from support.world import until


class ChannelView:
    def __init__(self, slack, id):
        self.slack, self.id, self.channel = slack, id, slack.channels.get(id)

    def __repr__(self):
        return "\n".join(f"[{m.user} {m.thread or ''} {m.reactions}] {m.shown[:400]}" for m in self.channel.messages)

    def write(self, text, user=OWNER, thread=None, **extra):
        """Say it while nobody may be listening."""
        return self.slack.add(self.channel, user, text, thread=thread and thread.ts, extra=extra)

    def say(self, text, user=OWNER, thread=None, **extra):
        message = self.write(text, user, thread, **extra)
        self.deliver(message)
        return message

    def deliver(self, message, **more):
        self._send(
            "events_api", {"event_id": f"Ev{message.ts}", "event": message.payload() | {"channel": self.id}}, **more
        )

    def file(self, name, content):
        id = uuid.uuid4().hex
        self.slack.files[id] = content
        return {"id": id, "name": name, "url_private_download": f"{self.slack.url}/files/{id}"}

    def click(self, button, user=OWNER, inputs=None):
        action = {"type": "button", "action_id": button["action_id"], "value": button["value"]}
        payload = {"type": "block_actions", "user": {"id": user}, "channel": {"id": self.id}, "actions": [action]}
        self._send("interactive", payload | {"state": {"values": inputs or {}}} | self._replying(user))

    def command(self, text, user=OWNER):
        payload = {"command": "/roost", "text": text, "user_id": user, "channel_id": self.id}
        self._send("slash_commands", payload | self._replying(user))

    def reply_to(self, text, user=OWNER):
        before = len(self.slack.whispers)
        self.command(text, user)
        return until(lambda: self.slack.whispers[before:], f"a reply to /roost {text}")[0][1]

    def posts(self, text=""):
        return [message for message in self.channel.messages if message.user == BOT and text in message.shown]

    def post(self, text):
        return until(lambda: self.posts(text), lambda: f"{text!r} in the channel:\n{self}")[-1]

    def card(self, button, text=""):
        """Use this to find an ask by its command, which the status message also shows while that is the activity."""
        found = until(
            lambda: [post for post in self.posts(text) if button in post.buttons], lambda: f"{button}:\n{self}"
        )
        return found[-1]

    def shows(self, message, text):
        until(lambda: text in message.shown, lambda: f"{text!r} in {message.shown!r}")

    def reacts(self, message, *names):
        until(lambda: message.reactions == list(names), lambda: f"{names} on {message}")

    def _replying(self, user):
        return {"trigger_id": uuid.uuid4().hex, "response_url": f"{self.slack.url}/respond/{user}"}

    def _send(self, kind, payload, **more):
        id = until(lambda: self.slack.envelope(kind, payload, **more), "a connection")
        until(lambda: id in self.slack.acknowledged, "an acknowledgement")


def filled(card, *entries):
    """The state of a card's inputs, in their order: a label or labels to pick, words to type, or None."""
    state = {}
    for block, entry in zip([block for block in card.blocks if block["type"] == "input"], entries, strict=True):
        element = block["element"]
        picked = [option for option in element.get("options", ()) if entry and option["text"]["text"] in entry]
        kinds = {"plain_text_input": {"value": entry}, "checkboxes": {"selected_options": picked}}
        value = kinds.get(element["type"], {"selected_option": next(iter(picked), None)})
        state[block["block_id"]] = {element["action_id"]: {"type": element["type"], **value}}
    return state

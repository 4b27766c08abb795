"""Parsing what people do in Slack into `IncomingEvent`s, from Socket Mode envelopes and from a channel's history."""

from roost.core.signals import Json
from roost.slack.web_api import WebApi
from roost.store.slack import ChannelLink, IncomingEvent

HISTORY = "conversations.history"
_USER_MESSAGE_SUBTYPES = (None, "file_share", "thread_broadcast")
_BUTTONS = ("allow", "always", "deny", "choice")


def from_envelope(kind: str, envelope: str, payload: Json, now: float) -> IncomingEvent | None:
    """Returns None for anything that roost does not act on."""
    if kind == "events_api":
        event = payload.get("event", {})
        return from_message(event.get("channel"), event) if event.get("type") == "message" else None
    id, url = f"{kind}/{payload.get('trigger_id') or envelope}", payload.get("response_url")
    if kind == "slash_commands":
        text = payload.get("text") or ""
        return IncomingEvent(id, "command", payload["channel_id"], payload["user_id"], now, text, response_url=url)
    action: Json = next(iter(payload.get("actions") or ()), {}) if payload.get("type") == "block_actions" else {}
    # A field changed, and its value will come with the click.
    if action.get("action_id", "").partition(":")[0] not in _BUTTONS:
        return None
    channel = (payload.get("channel") or {}).get("id") or payload["container"]["channel_id"]
    user, inputs = payload["user"]["id"], (payload.get("state") or {}).get("values", {})
    button, ask = action["action_id"], action["value"]
    return IncomingEvent(id, "click", channel, user, now, ask, action=button, inputs=inputs, response_url=url)


def from_message(channel: str, message: Json) -> IncomingEvent | None:
    """Returns the event for a person's message, or None for a bot's or a system message.

    Its id is made of the channel and the timestamp, so it is the same whether the message arrives live or is read from
    the history. An app that posts on a person's behalf has a `bot_id` as well as a `user`, and is ignored.
    """
    if message.get("subtype") not in _USER_MESSAGE_SUBTYPES or message.get("bot_id") or not message.get("user"):
        return None
    ts, thread = message["ts"], message.get("thread_ts")
    text, files = message.get("text") or "", tuple(message.get("files") or ())
    thread = thread if thread != ts else None  # the first message of a thread names itself
    return IncomingEvent(f"{channel}/{ts}", "message", channel, message["user"], float(ts), text, ts, thread, files)


async def missed_messages(api: WebApi, link: ChannelLink) -> tuple[list[IncomingEvent], str]:
    """Returns the messages written since the history was last read, and the timestamp of the latest.

    Slack stops redelivering an event after five minutes, so this is the only way to get older ones. The whole history
    is paged through, because replies are listed only under their parent, which can be of any age.
    """
    since, channel, found = float(link.heard_until), link.channel or "", list[Json]()
    async for page in api.pages(HISTORY, channel=channel):
        found += [message for message in page if float(message.get("latest_reply") or message["ts"]) > since]
    for parent in [message["ts"] for message in found if float(message.get("latest_reply", 0)) > since]:
        async for page in api.pages("conversations.replies", channel=channel, ts=parent, oldest=link.heard_until):
            found += page
    new = [message for message in found if float(message["ts"]) > since]
    events = [each for message in new if (each := from_message(channel, message))]
    return events, max((message["ts"] for message in new), key=float, default=link.heard_until)

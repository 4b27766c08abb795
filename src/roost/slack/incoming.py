"""Slack's payloads, read into what a person did."""

from roost.core.signals import Json
from roost.core.slack import IncomingEvent

_USER_MESSAGE_SUBTYPES = (None, "file_share", "thread_broadcast")
_BUTTONS = ("allow", "always", "deny", "choice")


def from_envelope(kind: str, envelope: str, payload: Json, now: float) -> IncomingEvent | None:
    if kind == "events_api":
        event = payload.get("event", {})
        return from_message(event.get("channel"), event) if event.get("type") == "message" else None
    id, url = f"{kind}/{payload.get('trigger_id') or envelope}", payload.get("response_url")
    if kind == "slash_commands":
        return IncomingEvent(
            id, "command", payload["channel_id"], payload["user_id"], now, payload.get("text") or "", response_url=url
        )
    action: Json = next(iter(payload.get("actions") or ()), {}) if payload.get("type") == "block_actions" else {}
    if action.get("action_id", "").partition(":")[0] not in _BUTTONS:  # a tick in a form, which its button will bring
        return None
    return IncomingEvent(
        id,
        "click",
        (payload.get("channel") or {}).get("id") or payload["container"]["channel_id"],
        payload["user"]["id"],
        now,
        action["value"],
        action=action["action_id"],
        inputs=(payload.get("state") or {}).get("values", {}),
        response_url=url,
    )


def from_message(channel: str, message: Json) -> IncomingEvent | None:
    """It is known by its place and not by its event's id, since it can also come from the channel's history.

    An app that posts in a person's name has a `bot_id` beside their `user`.
    """
    if message.get("subtype") not in _USER_MESSAGE_SUBTYPES or message.get("bot_id") or not message.get("user"):
        return None
    ts, thread = message["ts"], message.get("thread_ts")
    text, files = message.get("text") or "", tuple(message.get("files") or ())
    return IncomingEvent(
        f"{channel}/{ts}",
        "message",
        channel,
        message["user"],
        float(ts),
        text,
        ts,
        thread if thread != ts else None,
        files,
    )

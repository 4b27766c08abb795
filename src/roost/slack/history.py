"""Messages that were written while roost was not connected. Slack itself gives up on them after five minutes."""

from roost.core.signals import Json
from roost.core.slack import ChannelLink, IncomingEvent
from roost.slack import incoming
from roost.slack.web_api import WebApi

METHOD = "conversations.history"


async def missed(api: WebApi, link: ChannelLink) -> tuple[list[IncomingEvent], str]:
    """With the latest message seen. Slack lists replies only by their parent, which can be of any age."""
    since, channel, found = float(link.heard_until), link.channel or "", list[Json]()
    async for page in api.pages(METHOD, channel=channel):
        found += [message for message in page if float(message.get("latest_reply") or message["ts"]) > since]
    for parent in [message["ts"] for message in found if float(message.get("latest_reply", 0)) > since]:
        async for page in api.pages("conversations.replies", channel=channel, ts=parent, oldest=link.heard_until):
            found += page
    new = [message for message in found if float(message["ts"]) > since]
    event = [each for message in new if (each := incoming.from_message(channel, message))]
    return event, max((message["ts"] for message in new), key=float, default=link.heard_until)

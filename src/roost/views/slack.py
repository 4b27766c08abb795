"""The JSON of a session's Slack channel."""

from typing_extensions import TypedDict


class SlackLink(TypedDict):
    session: str
    channel: str | None  # its id; null until Slack has made it
    channel_name: str | None  # the name that the channel was created with
    collaborators: list[str]  # user ids
    unposted: int
    problem: str | None

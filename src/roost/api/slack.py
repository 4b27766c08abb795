from fastapi import Request
from pydantic import Field

from roost import views
from roost.api.calls import Body, Call, new_router
from roost.operations import slack
from roost.views.slack import SlackLink

router = new_router("slack")


class SlackEnvironment(Body):
    env: dict[str, str] | None = Field(None, description="Where to find SLACK_BOT_TOKEN and SLACK_APP_TOKEN.")


@router.post("/slack/check")
async def check_slack(call: Call, request: Request, body: SlackEnvironment) -> list[views.Check]:
    """Ask Slack about the tokens and their scopes."""
    return await slack.check(call, request.app.state.slack, body.env)


@router.get("/slack/links")
async def list_slack_links(call: Call, request: Request) -> list[SlackLink]:
    """The sessions that have a channel, and how many posts each has yet to send."""
    return await slack.list_all(call, request.app.state.slack)


@router.post("/sessions/{name}/slack")
async def link_slack(call: Call, request: Request, name: str, body: SlackEnvironment) -> SlackLink:
    """Give the session a private channel. While Slack cannot make it, `problem` says why, and roost keeps trying."""
    return await slack.link(call, request.app.state.slack, name, body.env)


@router.delete("/sessions/{name}/slack")
async def unlink_slack(call: Call, request: Request, name: str) -> SlackLink:
    """Archive the session's channel, once its pending posts have been sent."""
    return await slack.unlink(call, request.app.state.slack, name)

"""Links sessions to Slack channels, and checks the Slack set-up. The bridge does the work, behind these protocols."""

from typing import Protocol

from roost import views
from roost.core import authority
from roost.core.session import Session
from roost.operations.context import Context, Env
from roost.views.slack import SlackLink


class Links(Protocol):
    def add(self, session: Session) -> object: ...

    async def link(self, session: Session) -> SlackLink: ...

    def unlink(self, session: Session) -> SlackLink: ...

    def listed(self) -> list[SlackLink]: ...


class BridgeControl(Protocol):
    """`env` is the caller's environment. It may have Slack tokens that the daemon was started without."""

    async def links(self, env: Env) -> Links: ...

    async def check(self, env: Env) -> list[views.Check]: ...

    async def problems(self, env: Env) -> list[views.Check]: ...


async def links(ctx: Context, bridge: BridgeControl, env: Env) -> Links:
    authority.require(ctx.caller, "administer")
    return await bridge.links(env)


async def link(ctx: Context, bridge: BridgeControl, name: str, env: Env) -> SlackLink:
    return await (await links(ctx, bridge, env)).link(ctx.session(name, "administer"))


async def unlink(ctx: Context, bridge: BridgeControl, name: str) -> SlackLink:
    return (await links(ctx, bridge, None)).unlink(ctx.session(name, "administer"))


async def list_all(ctx: Context, bridge: BridgeControl) -> list[SlackLink]:
    return (await links(ctx, bridge, None)).listed()


async def check(ctx: Context, bridge: BridgeControl, env: Env) -> list[views.Check]:
    authority.require(ctx.caller, "administer")
    return await bridge.check(env)


async def problems(ctx: Context, bridge: BridgeControl, env: Env) -> list[views.Check]:
    authority.require(ctx.caller, "observe")
    return await bridge.problems(env if ctx.caller.is_owner else None)

"""Showing, linking, following and merging pull requests.

`env` is the caller's environment. A token in it is of use to a daemon that was started without one.
"""

import contextlib
from collections.abc import Sequence

from roost import agents, waiting
from roost.core.pulls import feedback, merging, remotes, tracking
from roost.core.pulls.facts import MergeMethod
from roost.core.session import Session
from roost.errors import RoostError
from roost.operations import presenting_pulls
from roost.operations.context import Context, Env
from roost.system.clock import clock
from roost.views.pulls import PullRequests, PullSummary

# After this long, what is known is shown with its age.
FRESH_WITHIN = 5.0


def show(ctx: Context, name: str) -> PullRequests:
    """What is known. It costs nothing on GitHub, however often it is asked."""
    session = ctx.session(name, "observe")
    view = presenting_pulls.all_of(session)
    mark_shown(ctx, session, view["pull_requests"])
    return view


async def refresh(ctx: Context, name: str, env: Env) -> PullRequests:
    """Like `show`, after reading GitHub unless that was done within one poll."""
    session = ctx.session(name, "observe")
    offer_token(ctx, env)
    known = session.pulls
    if known.is_outdated or known.first_trouble or clock.now() >= known.looked_at + known.policy.poll:
        await _freshen(ctx, session)
    return show(ctx, name)


async def link(ctx: Context, name: str, url: str, env: Env) -> PullRequests:
    id, (repository, number) = ctx.session(name, "link").spec.id, remotes.pull_request(url)
    offer_token(ctx, env)
    at = clock.now()
    async with ctx.runtime.pulls.github.account(id, repository.host) as account:
        pull = await account.with_logs(await account.fetch(await account.identify(repository, number)), None)
    session = ctx.session(name, "link")
    ctx.runtime.track(session.spec.id, lambda known: tracking.linked(known, repository.host, pull, at))
    ctx.runtime.pulls.want(session.spec.id)
    return show(ctx, name)


def unlink(ctx: Context, name: str, url: str) -> PullRequests:
    session = ctx.session(name, "drive")
    tracked = merging.named(session.pulls, url, name).tracked
    if not tracked.is_linked:
        raise RoostError("not_linked", f"{tracked.pull.label} is from {name}'s own branch, and was not linked")
    ctx.runtime.track(session.spec.id, lambda known: tracking.unlinked(known, tracked.pull.id))
    ctx.runtime.pulls.want(session.spec.id)
    return show(ctx, name)


async def follow(ctx: Context, name: str, is_on: bool, env: Env) -> PullRequests:
    session = ctx.session(name, "drive")
    if is_on:
        agents.of(session.spec.agent, session.spec.description).require("send")
    offer_token(ctx, env)
    if is_on:  # lest the agent be told of what has been fixed since the last poll
        await _freshen(ctx, session)
    ctx.runtime.track(ctx.current(session).spec.id, lambda known: feedback.followed(known, is_on))
    return show(ctx, name)


async def merge(
    ctx: Context, name: str, url: str | None, head: str | None, method: MergeMethod | None, env: Env
) -> PullRequests:
    """GitHub is read once more, and is then told which commit to expect, so a push at any moment stops the merge."""
    session, observer = ctx.session(name, "administer"), ctx.runtime.pulls
    offer_token(ctx, env)
    await ctx.wait(observer.refresh(session.spec.id), is_brief=True)
    tracked = merging.approved(session.pulls, ctx.current(session).pulls, name, url, head)
    async with observer.github.account(session.spec.id, tracked.host) as account:
        await account.merge(tracked.pull, method)
    await _freshen(ctx, session)
    return show(ctx, name)


def mark_shown(ctx: Context, session: Session, shown: Sequence[PullSummary]) -> None:
    """Note the commits that the person has seen as ready, which are the only ones that `merge` takes."""
    heads = {each["url"]: each["head"] for each in shown if each["status"] == "ready"}
    now = ctx.ledger.sessions.get(session.spec.id)
    if now and ctx.may("administer", now) and tracking.shown(now.pulls, heads) != now.pulls:
        ctx.runtime.track(session.spec.id, lambda known: tracking.shown(known, heads))


def offer_token(ctx: Context, env: Env) -> None:
    if env is not None and ctx.caller.is_owner:
        ctx.runtime.pulls.github.tokens.offer(env)


async def _freshen(ctx: Context, session: Session) -> None:
    """If that fails or is slow, what is known will do, since it is shown with its age."""
    with contextlib.suppress(RoostError):
        await waiting.at_most(FRESH_WITHIN, ctx.runtime.pulls.refresh(session.spec.id))

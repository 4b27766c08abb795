"""`doctor`'s word on pull requests and worktrees."""

import glob
import os

from roost import views
from roost.core.pulls import tracking
from roost.errors import RoostError
from roost.operations import pulls
from roost.operations.context import Context, Env
from roost.operations.findings import failed, off, passed

# Many people have no use for GitHub, so these explain and do not fail.
_NO_FAULT = ("no_remote", "not_a_repository", "no_branch", "not_found", "not_read")


async def pull_requests(ctx: Context, env: Env) -> list[views.Check]:
    pulls.offer_token(ctx, env)
    sessions = list(ctx.ledger.sessions.values())
    hosts = {target.host for each in sessions if each.pulls.checkout for target in each.pulls.checkout.targets}
    checks = [await _account(ctx, host) for host in sorted(hosts or ["github.com"])]
    for session in sessions:
        if session.pulls.first_trouble:  # this call may have brought a better token
            await pulls.refresh(ctx, session.spec.name, None)
    names: dict[tracking.Trouble, list[str]] = {}
    for session in ctx.ledger.sessions.values():
        known = session.pulls
        why = known.first_trouble if known.pulls else tracking.why_none(known)
        if why:
            names.setdefault(why, []).append(session.spec.name)
    for why, its in names.items():
        checks.append(_finding("pull requests", why.code, f"{', '.join(its)}: {why.message}", why.hint))
    return checks


async def _account(ctx: Context, host: str) -> views.Check:
    github = ctx.runtime.pulls.github
    try:
        token = await github.tokens.find(None, host, github.api_url)
        async with github.account(None, host) as account:
            detail = f"{await account.login()} on {github.api_url or host}, with the token from {token.source}"
    except RoostError as error:
        return _finding("github", error.code, f"{error.message}, so pull requests cannot be read", error.hint)
    return passed("github", detail)


def _finding(name: str, code: str, detail: str, hint: str) -> views.Check:
    if code in _NO_FAULT:
        return passed(name, detail)
    return off(name, detail, hint) if code == "no_token" else failed(name, detail, hint)


def stray_worktrees(ctx: Context) -> list[views.Check]:
    """A daemon that is killed while it sets one up leaves it behind."""
    home = os.path.realpath(ctx.runtime.services.home.worktrees)
    used = {
        each.spec.worktree.path if each.spec.worktree else each.spec.folder for each in ctx.ledger.sessions.values()
    }
    strays = sorted(set(glob.glob(os.path.join(glob.escape(home), "*", "*"), include_hidden=True)) - used)
    if not strays or ctx.runtime.reserved:
        return []
    hint = "`git -C FOLDER worktree remove .` removes one that is clean."
    return [failed("worktrees", f"no session has {', '.join(strays)}", hint)]

"""The lines of `roost doctor` about GitHub and pull requests."""

from roost import views
from roost.core.authority import Caller
from roost.daemon.runtime import Runtime
from roost.errors import RoostError
from roost.features.pulls import operations, tracking
from roost.features.pulls.github.client import GitHubClient
from roost.operations.context import Env
from roost.operations.findings import failed, off, passed

# Many people have no use for GitHub, so these explain and do not fail.
_NO_FAULT = ("no_remote", "not_a_repository", "no_branch", "not_found", "not_read")


async def checks(runtime: Runtime, caller: Caller, env: Env) -> list[views.Check]:
    poller, sessions = operations.poller_for(runtime, caller, env), list(runtime.ledger.sessions.values())
    checkouts = filter(None, (poller.known(session).checkout for session in sessions))
    hosts = {target.host for checkout in checkouts for target in checkout.targets}
    checks = [await _account(poller.github, host) for host in sorted(hosts or ["github.com"])]
    for session in sessions:
        if poller.known(session).first_problem:  # this call may have brought a better token
            await poller.try_to_refresh(session)
    names: dict[tracking.ReadProblem, list[str]] = {}
    for session in runtime.ledger.sessions.values():
        known = poller.known(session)
        why = known.first_problem if known.pulls else tracking.why_none(known)
        if why:
            names.setdefault(why, []).append(session.spec.name)
    for why, its in names.items():
        checks.append(_finding("pull requests", why.code, f"{', '.join(its)}: {why.message}", why.hint))
    return checks


async def _account(github: GitHubClient, host: str) -> views.Check:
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

"""The GitHub client for all sessions.

Sessions that use the same token share an `Account`, so their queries are batched and rate-limited together.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from roost.features.pulls.github.api import Endpoint, GitHubError, endpoint
from roost.features.pulls.github.tokens import Token, Tokens
from roost.features.pulls.pull_request import Pull
from roost.features.pulls.tracking import PollResult, ReadProblem, TrackedPull

if TYPE_CHECKING:
    from roost.features.pulls.github.account import Account


class GitHubClient:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.tokens = Tokens(env)
        self.api_url: str | None = None
        self._accounts: dict[tuple[Endpoint, Token], Account] = {}

    @contextlib.asynccontextmanager
    async def account(self, session: str | None, host: str) -> AsyncIterator["Account"]:
        """Yield the account for this session's token, and record whether GitHub accepted that token."""
        token = await self.tokens.find(session, host, self.api_url)
        key = (endpoint(host, self.api_url), token)
        if key not in self._accounts:
            from roost.features.pulls.github.account import Account

            self._accounts[key] = Account(*key)
        try:
            yield self._accounts[key]
        except GitHubError as error:
            if error.code == "token_refused":
                self.tokens.record_result(token, was_accepted=False)
            raise
        self.tokens.record_result(token, was_accepted=True)

    async def poll(self, session: str, since: float, plan: PollResult, known: Sequence[TrackedPull]) -> PollResult:
        """Carry out one poll: search if the plan says to, then fetch every known or found pull request.

        Failures are recorded in the result instead of being raised.
        """

        async def fetch(host: str, id: str, before: Pull | None) -> tuple[str, tuple[str, Pull | ReadProblem]]:
            try:
                async with self.account(session, host) as account:
                    pull = await account.fetch(id, before)
                    return id, (host, await account.with_logs(pull, before) if pull.state == "open" else pull)
            except GitHubError as error:
                return id, (host, error.trouble)

        unmerged = (tracked for tracked in known if tracked.pull.state != "merged")
        fetching = asyncio.gather(*(fetch(tracked.host, tracked.pull.id, tracked.pull) for tracked in unmerged))
        seen, (found, trouble) = await asyncio.gather(fetching, self._search(session, since, plan))
        new = found.keys() - {tracked.pull.id for tracked in known}
        seen += await asyncio.gather(*(fetch(host, id, None) for id, host in found.items() if id in new))
        return replace(plan, found=list(found), trouble=trouble, seen=dict(seen))

    async def close(self) -> None:
        for account in self._accounts.values():
            await account.close()

    async def _search(self, session: str, since: float, plan: PollResult) -> tuple[dict[str, str], ReadProblem | None]:
        """Search for the branch's pull requests. Return the host of each one by its id, and the first problem.

        A host that has no token may not be a GitHub server at all, so that is reported only if every host failed and
        none for another reason.
        """
        if not plan.searched or plan.checkout is None:
            return {}, None
        found: dict[str, str] = {}
        troubles = []
        hosts = list(dict.fromkeys(target.host for target in plan.checkout.targets))
        for host in hosts:
            try:
                async with self.account(session, host) as account:
                    found |= dict.fromkeys(await account.search(plan.checkout, host, since), host)
            except GitHubError as error:
                troubles.append(error.trouble)
        if real := [trouble for trouble in troubles if trouble.code != "no_token"]:
            return found, real[0]
        return found, troubles[0] if troubles and len(troubles) == len(hosts) else None

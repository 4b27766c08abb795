"""roost's client against a pull request on the real GitHub: `make test-github`. It only reads.

ROOST_TEST_PULL_REQUEST is the address of an open pull request that has checks, and ROOST_TEST_GITHUB_TOKEN a token that
may read it. The same steps also run against the test server, so that they stay correct between such runs.
"""

import asyncio
import contextlib
import os
import re
import time

import pytest

from roost.features.pulls import readiness, remotes, tracking
from roost.features.pulls.checkouts import Checkout
from roost.features.pulls.github import queries
from roost.features.pulls.github.api import endpoint
from roost.features.pulls.github.batching import Batcher
from roost.features.pulls.github.client import GitHubClient
from roost.features.pulls.github.tokens import Token
from roost.features.pulls.github.transport import Transport
from roost.features.pulls.tracking import PollResult, PollSettings, Tracking
from support.github.server import TOKEN


@pytest.fixture(params=["test server", pytest.param("real", marks=pytest.mark.real_github)])
def target(request):
    """A pull request's address, a token, and the address of the API unless it is that of the pull request's host."""
    if request.param == "real":
        return os.environ["ROOST_TEST_PULL_REQUEST"], os.environ["ROOST_TEST_GITHUB_TOKEN"], None
    github = request.getfixturevalue("github")
    pull = github.repository("acme/widgets").pull("work")
    pull.check("lint", "FAILURE", log="E501")
    pull.thread("alice", "Why?")
    return pull.url, TOKEN, github.url


@contextlib.asynccontextmanager
async def signed_in(target):
    url, token, api_url = target
    repository, number = remotes.pull_request(url)
    access = GitHubClient({"GH_TOKEN": token, "GH_HOST": repository.host, "PATH": ""})
    access.api_url = api_url
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(access.close)
        account = await stack.enter_async_context(access.account(None, repository.host))
        yield access, account, repository, await account.fetch(await account.identify(repository, number))


def test_a_pull_request_is_read_whole(target):
    async def read():
        async with signed_in(target) as (_, account, _, pull):
            return await account.login(), await account.with_logs(pull, None)

    login, pull = asyncio.run(read())
    assert login
    assert (pull.number, pull.state) == (remotes.pull_request(target[0])[1], "open")
    assert re.fullmatch("[0-9a-f]{40}", pull.head)
    assert pull.checks, "the pull request must have checks"
    of_actions = [check for check in pull.checks_that("failed") if check.workflow]
    assert not of_actions or any(check.log for check in of_actions), "no failed job's log could be read"
    assert all(thread.comments for thread in pull.threads)


def test_it_is_found_from_its_branch_and_given_a_status(target):
    async def poll():
        async with signed_in(target) as (access, _, repository, pull):
            assert not pull.is_from_fork, "the pull request must be from a branch of the same repository"
            checkout = Checkout(pull.branch, pull.head, pull.branch, (repository,), (repository,))
            plan = PollResult(time.time(), PollSettings(), checkout, searched=True)
            return pull, tracking.apply_poll(Tracking(), await access.poll("a", time.time(), plan, ()))

    pull, known = asyncio.run(poll())
    assert known.first_problem is None
    [standing] = (each for each in readiness.evaluate_all(known) if each.pull.id == pull.id)
    assert standing.status not in ("merged", "closed")
    print(f"{pull.url} is {standing.status}: {standing.why}")


def test_the_query_about_the_merge_queue_is_accepted(target):
    """roost sends it only where there is a queue, so the tests above may not."""

    async def ask():
        async with signed_in(target) as (_, _, repository, pull):
            transport = Transport(endpoint(repository.host, target[2]), Token(target[1], "the test"))
            try:
                return pull, await Batcher(transport).ask(queries.LAST_QUEUE_EVENT, id=pull.id)
            finally:
                await transport.close()

    pull, answer = asyncio.run(ask())
    assert (answer["headRefOid"], "nodes" in answer["timelineItems"]) == (pull.head, True)

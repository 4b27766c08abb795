"""roost's real client for GitHub, driven by a test and not by a daemon."""

import asyncio
import time

from roost.features.pulls import readiness, tracking
from roost.features.pulls.checkouts import Checkout
from roost.features.pulls.github.client import GitHubClient
from roost.features.pulls.remotes import Repository
from roost.features.pulls.tracking import PollResult, PollSettings, Tracking
from support.github.server import TOKEN

WIDGETS, FORK = Repository("github.com", "acme", "widgets"), Repository("github.com", "me", "widgets")


class Watcher:
    """Polls the test GitHub as the daemon does, but only when told to."""

    def __init__(self, github, runner):
        self.access, self._runner = GitHubClient({"GH_TOKEN": TOKEN, "PATH": ""}), runner
        self.access.api_url, self.known, self.since = github.url, {}, time.time()

    def poll(self, *branches, remotes=(WIDGETS,), head=None):
        async def one(branch):
            before = self.known.get(branch, Tracking())
            plan = PollResult(
                time.time(), PollSettings(), Checkout(branch, head, branch, remotes, remotes[:1]), searched=True
            )
            result = await self.access.poll(branch, self.since, plan, before.pulls)
            self.known[branch] = tracking.apply_poll(before, result)

        async def every():
            await asyncio.gather(*map(one, branches or ["work"]))

        self._runner.run(every())
        return self.known[branches[0] if branches else "work"]

    def status(self):
        return readiness.deciding(self.poll()).status

    def pull(self):
        return self.poll().pulls[0].pull


def urls(found):
    return [tracked.pull.url for tracked in found.pulls]


def without(monkeypatch, kind, **fields):
    """Make the server answer so for those fields."""
    node = kind.node
    monkeypatch.setattr(kind, "node", lambda *args: node(*args) | fields)

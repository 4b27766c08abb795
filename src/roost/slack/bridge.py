"""The bridge's parts, put together and kept running."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

from roost import views
from roost.core.authority import Caller
from roost.errors import RoostError
from roost.operations import slack
from roost.operations.context import Context, Runtime
from roost.operations.findings import failed, passed
from roost.slack import checkup, commands
from roost.slack.access import Access, Keyring
from roost.slack.attachments import Attachments
from roost.slack.calls import Calls, Failure
from roost.slack.inbox import Inbox
from roost.slack.links import Links
from roost.slack.mirror import Mirror
from roost.slack.problems import Problems
from roost.slack.sender import Sender
from roost.slack.socket_mode import SocketMode

# However busy the agents are, the mirror looks no more often than this.
MIRROR_GAP = 0.05
RESTART_AFTER = 5.0
FIRST_TRY_WITHIN = 3.0


class Bridge:
    def __init__(self, runtime: Runtime, keyring: Keyring) -> None:
        self._ctx = Context(runtime, Caller(via="slack"), disconnected=asyncio.Event().wait)
        self._records, self._problems = runtime.ledger.slack_records, Problems()
        self._calls = calls = Calls(keyring, self._problems)
        self._mirror = Mirror(self._ctx)
        self._sender = Sender(calls, self._records, runtime.ledger.transaction, self._problems)
        self._attachments = Attachments(calls, runtime.services.home.path)
        self.links = Links(self._ctx, calls, self._problems, self._mirror, self._sender)
        command = partial(commands.run, self.links)
        self._inbox = Inbox(self._ctx, calls, self._attachments, command, self._sender.has_work.set)
        self._socket = SocketMode(calls, self._problems, self._inbox.journal, self._on_connection)
        self._is_token_tried = asyncio.Event()
        parts = (self._socket.run, self._sender.run, self._inbox.run, self._inbox.read_histories, self._follow)
        self._tasks = [asyncio.create_task(work) for work in (*map(self._kept_running, parts), self._try_token())]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._calls.http.close()

    async def check(self, access: Access) -> list[views.Check]:
        return await checkup.checks(self._calls, access)

    def retry(self) -> None:
        """After the tokens have been found good: they may be new ones."""
        self._problems.current.clear()
        self._calls.retry_now()
        self._socket.reopen()
        self._sender.has_work.set()

    async def problems(self) -> list[views.Check]:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(FIRST_TRY_WITHIN):
                await self._socket.has_tried.wait()
                await self._is_token_tried.wait()
        hints = {problem.message: problem.hint for problem in self._problems.current.values()}
        links = self._records.open_links()
        checks = [failed("slack", message, hint) for message, hint in hints.items()]
        if not checks:
            state = "connected" if self._socket.is_open else "connecting"
            checks.append(passed("slack", f"{state}; channels: {len(links)}"))
        for link in links:
            if link.channel_name not in ("", link.wanted_name):
                note = f"#{link.wanted_name} was taken, so {link.name} has #{link.channel_name}"
                checks.append(passed("slack", note))
        return checks

    def _on_connection(self) -> None:
        self._calls.retry_now()
        self._inbox.fell_behind()
        self._sender.has_work.set()

    async def _follow(self) -> None:
        known: set[str] | None = None
        async with contextlib.aclosing(slack.changes(self._ctx, MIRROR_GAP)) as changes:
            async for _ in changes:
                self._mirror.catch_up()
                self._sender.has_work.set()
                present = slack.session_ids(self._ctx)
                if present != known:
                    self._attachments.keep_only(present)
                    known = present

    async def _try_token(self) -> None:
        """So that a bad one is known before there is anything to post."""
        while True:
            try:
                await self._calls.call("auth.test")
                return
            except Failure as failure:
                if failure.cause == "refusal":
                    return
            finally:
                self._is_token_tried.set()

    async def _kept_running(self, part: Callable[[], Awaitable[None]]) -> None:
        """A full disk must not end the bridge for good."""
        while True:
            try:
                await part()
            except Exception as error:
                problem = RoostError("slack_failed", f"the Slack bridge failed: {error!r}", "It tries again.")
                self._problems.report(part.__qualname__, problem, error)
                await asyncio.sleep(RESTART_AFTER)
                self._problems.clear(part.__qualname__)

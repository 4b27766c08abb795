"""Acting on what people do in Slack, once it has been journaled.

A channel's messages are taken in order. Clicks and commands wait for nothing.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import aiohttp

from roost.core import authority
from roost.core.authority import Caller
from roost.core.slack import Heard, Link, Post
from roost.core.text import quoted
from roost.core.timing import Backoff
from roost.errors import RoostError
from roost.operations import feed, messages, slack, starting
from roost.operations.context import Context
from roost.slack import asks, blocks, cards, history, markup
from roost.slack.attachments import Attachments
from roost.slack.calls import Calls, Failure, proxy_for

log = logging.getLogger("roost.slack")
# Slack redelivers for five minutes, and the history is read at each connection.
REMEMBERED_FOR = 7 * 86400
# For a history or a file. Until then, the channel's later messages wait so as to stay in order.
TRIES = 5
RETRIES = Backoff(first=1.0, longest=8.0)


class Inbox:
    def __init__(
        self,
        ctx: Context,
        calls: Calls,
        attachments: Attachments,
        command: Callable[[Context, Heard], Awaitable[str]],
        on_post: Callable[[], None],
    ) -> None:
        self._ctx, self._calls, self._attachments = ctx, calls, attachments
        self._records = ctx.ledger.slack_records
        self._command, self._on_post = command, on_post
        self._has_work, self._is_behind = asyncio.Event(), asyncio.Event()
        self._busy: set[str] = set()  # lanes
        self._unread: dict[str, int] = {}  # channels whose history may hold missed messages, with the failed tries
        self._maybe_run = {heard.id for heard in self._records.unhandled()}  # commands, which are not safe to repeat

    def journal(self, heard: Heard) -> None:
        with self._ctx.ledger.transaction():
            self._records.journal(heard)
        self._has_work.set()

    def fell_behind(self) -> None:
        self._unread = {link.channel: 0 for link in self._records.open_links() if link.channel}
        self._is_behind.set()

    async def run(self) -> None:
        self._busy.clear()  # a failed run cancels its tasks, and one that had not begun never frees its lane
        async with asyncio.TaskGroup() as lanes:
            while True:
                self._has_work.clear()
                for heard in self._records.unhandled():
                    lane = heard.channel if heard.kind == "message" else heard.id
                    if lane not in self._busy and self._unread.get(lane, TRIES) >= TRIES:
                        self._busy.add(lane)
                        lanes.create_task(self._handle(heard, lane))
                await self._has_work.wait()

    async def read_histories(self) -> None:
        while True:
            await self._is_behind.wait()
            self._is_behind.clear()
            began = time.time()
            while self._unread:
                channel = min(self._unread, key=lambda channel: self._calls.pace.ready_at(history.METHOD, channel))
                link = self._records.open_link(channel=channel)
                if link is None or await self._read_history(link):
                    self._unread.pop(channel, None)
                else:
                    self._unread[channel] = self._unread.get(channel, 0) + 1
                self._has_work.set()
            with self._ctx.ledger.transaction():
                self._records.forget_heard(began - REMEMBERED_FOR)

    async def _read_history(self, link: Link) -> bool:
        """Whether there is no more to try."""
        try:
            missed, latest = await history.missed(self._calls, link)
        except Failure as failure:
            return failure.cause == "refusal"
        with self._ctx.ledger.transaction():
            for heard in missed:
                self._records.journal(heard)
            self._records.change(link.id, heard_until=latest)
        return True

    async def _handle(self, heard: Heard, lane: str) -> None:
        try:
            with self._ctx.ledger.transaction():
                self._records.touch()
            try:
                with self._ctx.runtime.under_way:
                    await self._act(heard)
            except Exception:
                log.exception("cannot act on a %s from Slack", heard.kind)
                await self._whisper(heard, "roost has a bug, and did not do that. Its log has the details.")
            with self._ctx.ledger.transaction():
                self._records.handled(heard)
            self._maybe_run.discard(heard.id)
        finally:
            self._busy.discard(lane)
            self._has_work.set()

    async def _act(self, heard: Heard) -> None:
        link = self._records.open_link(channel=heard.channel)
        if (caller := self._caller(heard.user, link)) is None:
            return
        ctx = replace(self._ctx, caller=caller)
        if heard.kind == "message":
            if link:
                await self._prompt(ctx, link, heard)
            return
        try:
            said = await (self._click(ctx, heard) if heard.kind == "click" else self._run_command(ctx, heard))
        except RoostError as error:
            said = f":warning: {_explained(error)}"
        self._on_post()
        if said:
            await self._whisper(heard, said)

    def _caller(self, user: str, link: Link | None) -> Caller | None:
        if user == self._calls.keyring.owner:
            return self._ctx.caller
        if link and user in link.collaborators:
            return replace(self._ctx.caller, name=link.collaborators[user], shared=link.session)
        return None

    async def _prompt(self, ctx: Context, link: Link, heard: Heard) -> None:
        """Its key makes it the same message if a crash has it sent again."""
        for tries in range(1, TRIES + 1):
            try:
                await self._send(ctx, link, heard)
                return
            except RoostError as error:
                if error.code == "key_reused":  # it was sent, and has been edited since
                    return
                may_pass = isinstance(error, Failure) or error.code == "not_ready"
                if tries == TRIES or not may_pass:
                    self._refuse(link, heard, error)
                    return
            await asyncio.sleep(RETRIES.delay(tries))

    def _refuse(self, link: Link, heard: Heard, error: RoostError) -> None:
        why = "its file could not be fetched. Send it again." if isinstance(error, Failure) else _explained(error)
        refusal = cards.remark(f":warning: Not sent: {why}", heard.thread or heard.ts)
        with self._ctx.ledger.transaction():
            if self._records.link(link.id):
                self._records.put(link.id, f"reaction/{heard.ts}/x", Post("reaction", "x", target=heard.ts))
                self._records.put(link.id, f"undelivered/{heard.ts}", refusal)
        self._on_post()

    async def _send(self, ctx: Context, link: Link, heard: Heard) -> None:
        paths = [await self._attachments.fetch(link.session, file) for file in heard.files]
        text = markup.decoded(heard.text)
        if not ctx.caller.is_owner:
            text = f"{ctx.caller.name}, a collaborator and not your owner, writes in Slack:\n{quoted(text)}"
        if paths:
            text = "\n".join([text, "", "Attached:", *map(str, paths)]).lstrip("\n")
        if slack.find(ctx, link.session) is None:
            raise RoostError("session_exited", f"{link.name} has been removed")
        try:
            messages.send(ctx, link.name, text, key=heard.key)
        except RoostError as error:
            if error.code != "session_exited":
                raise
            if not ctx.may("drive", ctx.session(link.name, "prompt")):
                raise RoostError(error.code, error.message, "Only its owner can bring it back.") from None
            await starting.resume(ctx, link.name, None)
            messages.send(ctx, link.name, text, key=heard.key)

    async def _click(self, ctx: Context, heard: Heard) -> None:
        """An ask takes one answer, so a click that a crash has replayed is merely late."""
        authority.require(ctx.caller, "answer")
        try:
            given = asks.answer(feed.show(ctx, heard.text), heard.action, heard.inputs)
            await feed.answer(ctx, heard.text, given, stop=False)
        except RoostError as error:
            if error.code in ("too_late", "unknown_ask"):
                raise RoostError(error.code, error.message, "Your click changed nothing.") from None
            raise RoostError(error.code, error.message, "" if error.code == "bad_answer" else error.hint) from None

    async def _run_command(self, ctx: Context, heard: Heard) -> str:
        authority.require(ctx.caller, "administer")
        if heard.id in self._maybe_run:
            message = f"roost stopped before it finished /roost {markup.decoded(heard.text)}"
            raise RoostError("daemon_lost", message, "It is not run again: look at `/roost ls`.")
        self._maybe_run.add(heard.id)
        return await self._command(ctx, heard)

    async def _whisper(self, heard: Heard, text: str) -> None:
        """Only that person sees it. Where roost is no member, Slack's address for a reply is the one way."""
        parts = markup.sections([markup.Piece(text)])[:40]
        content = {"text": parts[0], "blocks": list(map(blocks.section, parts))}
        if self._records.open_link(channel=heard.channel) or not heard.response_url:
            with contextlib.suppress(Failure):
                await self._calls.call("chat.postEphemeral", channel=heard.channel, user=heard.user, **content)
                return
        if url := heard.response_url:
            with contextlib.suppress(aiohttp.ClientError, OSError):
                reply = content | {"response_type": "ephemeral", "replace_original": False}
                (await self._calls.http.post(url, json=reply, proxy=proxy_for(url))).release()


def _explained(error: RoostError) -> str:
    return markup.clipped(f"{error.message}. {error.hint}", 1500)

"""Storing what people do in Slack, and then acting on it.

The messages of a channel are handled one at a time, in order. Clicks and commands are each handled at once.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import aiohttp

from roost.core import authority
from roost.core.authority import Caller
from roost.core.text import quoted
from roost.core.timing import Backoff
from roost.errors import RoostError
from roost.operations import feed, messages, slack_bridge, starting
from roost.operations.context import Context
from roost.slack import ask_cards, blocks, cards, incoming, markup
from roost.slack.attachments import downloaded
from roost.slack.web_api import SlackError, WebApi, proxy_for
from roost.store.slack import ChannelLink, IncomingEvent, Post

log = logging.getLogger("roost.slack")
# How long the ids of handled events are kept. Slack redelivers an event for five minutes, and a message can be seen
# again whenever the history is read after reconnecting.
DEDUPLICATION_WINDOW = 7 * 86400
# Attempts at reading a channel's history or downloading a file. Later messages in that channel wait meanwhile.
MAX_ATTEMPTS = 5
RETRIES = Backoff(first=1.0, longest=8.0)


class Inbox:
    def __init__(
        self,
        ctx: Context,
        api: WebApi,
        command: Callable[[Context, IncomingEvent], Awaitable[str]],
        on_post: Callable[[], None],
    ) -> None:
        self._ctx, self._api = ctx, api
        self._records = ctx.ledger.slack_records
        self._command, self._on_post = command, on_post
        self._has_work, self._needs_history = asyncio.Event(), asyncio.Event()
        self._busy_queues: set[str] = set()  # a channel for messages, and the event's own id for anything else
        self._unread_channels: dict[str, int] = {}  # channels whose history is yet to be read, with the failed attempts
        # A command that may have started before a crash must not run again.
        self._possibly_started = {event.id for event in self._records.unhandled()}

    def store(self, event: IncomingEvent) -> None:
        with self._ctx.ledger.transaction():
            self._records.add_event(event)
        self._has_work.set()

    def request_histories(self) -> None:
        """Have every channel's history read, to find messages that were written while roost was disconnected."""
        self._unread_channels = {link.channel: 0 for link in self._records.open_links() if link.channel}
        self._needs_history.set()

    async def run(self) -> None:
        self._busy_queues.clear()  # a task that was cancelled before it started has not freed its queue
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._has_work.clear()
                for event in self._records.unhandled():
                    queue = event.channel if event.kind == "message" else event.id
                    awaits_history = self._unread_channels.get(queue, MAX_ATTEMPTS) < MAX_ATTEMPTS
                    if queue not in self._busy_queues and not awaits_history:
                        self._busy_queues.add(queue)
                        tasks.create_task(self._handle(event, queue))
                await self._has_work.wait()

    async def read_histories(self) -> None:
        while True:
            await self._needs_history.wait()
            self._needs_history.clear()
            began = time.time()
            while self._unread_channels:
                channel = min(self._unread_channels, key=partial(self._api.limiter.ready_at, incoming.HISTORY))
                link = self._records.open_link(channel=channel)
                if link is None or await self._read_history(link):
                    self._unread_channels.pop(channel, None)
                else:
                    self._unread_channels[channel] = self._unread_channels.get(channel, 0) + 1
                self._has_work.set()
            with self._ctx.ledger.transaction():
                self._records.prune_events(began - DEDUPLICATION_WINDOW)

    async def _read_history(self, link: ChannelLink) -> bool:
        """Store the messages that were missed. Returns False if it failed and should be retried."""
        try:
            missed, latest = await incoming.missed_messages(self._api, link)
        except SlackError as failure:
            return failure.kind == "refusal"
        with self._ctx.ledger.transaction():
            for event in missed:
                self._records.add_event(event)
            self._records.update(link.id, heard_until=latest)
        return True

    async def _handle(self, event: IncomingEvent, queue: str) -> None:
        try:
            with self._ctx.ledger.transaction():
                self._records.touch()
            try:
                with self._ctx.runtime.in_flight:
                    await self._dispatch(event)
            except Exception:
                log.exception("cannot act on a %s from Slack", event.kind)
                await self._reply_privately(event, "roost has a bug, and did not do that. Its log has the details.")
            with self._ctx.ledger.transaction():
                self._records.mark_handled(event)
            self._possibly_started.discard(event.id)
        finally:
            self._busy_queues.discard(queue)
            self._has_work.set()

    async def _dispatch(self, event: IncomingEvent) -> None:
        link = self._records.open_link(channel=event.channel)
        if (caller := self._caller(event.user, link)) is None:
            return
        ctx = replace(self._ctx, caller=caller)
        if event.kind == "message":
            if link:
                await self._prompt(ctx, link, event)
            return
        try:
            reply = await (self._click(ctx, event) if event.kind == "click" else self._run_command(ctx, event))
        except RoostError as error:
            reply = f":warning: {_error_text(error)}"
        self._on_post()
        if reply:
            await self._reply_privately(event, reply)

    def _caller(self, user: str, link: ChannelLink | None) -> Caller | None:
        if user == self._api.loader.owner:
            return self._ctx.caller
        if link and user in link.collaborators:
            return replace(self._ctx.caller, name=link.collaborators[user], shared=link.session)
        return None

    async def _prompt(self, ctx: Context, link: ChannelLink, event: IncomingEvent) -> None:
        """Send a message to the agent. Its idempotency key prevents a second prompt if a crash has it handled again."""
        for attempt in range(1, MAX_ATTEMPTS + 1):
            try:
                async with downloaded(self._ctx, self._api, event.files) as files:
                    await self._send(ctx, link, event, files)
                return
            except RoostError as error:
                if error.code == "key_reused":  # it was sent, and has been edited since
                    return
                is_temporary = isinstance(error, SlackError) or error.code == "not_ready"
                if attempt == MAX_ATTEMPTS or not is_temporary:
                    self._refuse(link, event, error)
                    return
            await asyncio.sleep(RETRIES.delay(attempt))

    def _refuse(self, link: ChannelLink, event: IncomingEvent, error: RoostError) -> None:
        why = "its file could not be fetched. Send it again." if isinstance(error, SlackError) else _error_text(error)
        refusal = cards.notice(f":warning: Not sent: {why}", event.thread or event.ts)
        with self._ctx.ledger.transaction():
            if self._records.link(link.id):
                self._records.put(link.id, f"reaction/{event.ts}/x", Post("reaction", "x", target=event.ts))
                self._records.put(link.id, f"undelivered/{event.ts}", refusal)
        self._on_post()

    async def _send(self, ctx: Context, link: ChannelLink, event: IncomingEvent, files: list[str]) -> None:
        text = markup.decoded(event.text)
        if not ctx.caller.is_owner:
            text = f"{ctx.caller.name}, a collaborator and not your owner, writes in Slack:\n{quoted(text)}"
        if slack_bridge.find(ctx, link.session) is None:
            raise RoostError("session_exited", f"{link.name} has been removed")
        try:
            messages.send(ctx, link.name, text, key=event.key, files=files)
        except RoostError as error:
            if error.code != "session_exited":
                raise
            if not ctx.may("drive", ctx.session(link.name, "prompt")):
                raise RoostError(error.code, error.message, "Only its owner can bring it back.") from None
            await starting.resume(ctx, link.name, None)
            messages.send(ctx, link.name, text, key=event.key, files=files)

    async def _click(self, ctx: Context, event: IncomingEvent) -> None:
        """Answer an ask. It accepts only one answer, so a click that is replayed after a crash changes nothing."""
        authority.require(ctx.caller, "answer")
        try:
            given = ask_cards.answer(feed.show(ctx, event.text), event.action, event.inputs)
            await feed.answer(ctx, event.text, given, stop=False)
        except RoostError as error:
            if error.code in ("too_late", "unknown_ask"):
                raise RoostError(error.code, error.message, "Your click changed nothing.") from None
            raise RoostError(error.code, error.message, "" if error.code == "bad_answer" else error.hint) from None

    async def _run_command(self, ctx: Context, event: IncomingEvent) -> str:
        authority.require(ctx.caller, "administer")
        if event.id in self._possibly_started:
            message = f"roost stopped before it finished /roost {markup.decoded(event.text)}"
            raise RoostError("daemon_lost", message, "It is not run again: look at `/roost ls`.")
        self._possibly_started.add(event.id)
        return await self._command(ctx, event)

    async def _reply_privately(self, event: IncomingEvent, text: str) -> None:
        """Show a reply to the event's author only. Outside roost's own channels, only the response URL can do that."""
        parts = markup.sections([markup.Fragment(text)])[:40]
        content = {"text": parts[0], "blocks": list(map(blocks.section, parts))}
        if self._records.open_link(channel=event.channel) or not event.response_url:
            with contextlib.suppress(SlackError):
                await self._api.call("chat.postEphemeral", channel=event.channel, user=event.user, **content)
                return
        if url := event.response_url:
            with contextlib.suppress(aiohttp.ClientError, OSError):
                reply = content | {"response_type": "ephemeral", "replace_original": False}
                (await self._api.http.post(url, json=reply, proxy=proxy_for(url))).release()


def _error_text(error: RoostError) -> str:
    return markup.clipped(f"{error.message}. {error.hint}", 1500)

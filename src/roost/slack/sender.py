"""Delivers stored posts to Slack, each once, and creates and archives channels.

A channel's messages and files are sent in order. Edits, reactions, invitations and removals have separate queues, so
that they never delay a message.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from roost import waiting
from roost.core.signals import Json
from roost.core.text import short_id
from roost.errors import RoostError
from roost.slack import blocks
from roost.slack.rate_limits import EDIT, POST, STATUS_EDIT
from roost.slack.web_api import SlackError, WebApi
from roost.store.slack import ChannelLink, PendingPost, Post, SlackRecords
from roost.store.tables import Transaction

log = logging.getLogger("roost.slack")
CREATE = "conversations.create"
ARCHIVE = "conversations.archive"
INVITE = "conversations.invite"
REMOVE = "conversations.kick"
UPLOAD = "files.upload_v2"
CHANNEL_LOST_ERRORS = ("is_archived", "channel_not_found", "not_in_channel")
# How many seconds Slack's clock may be behind this machine's.
MAX_CLOCK_SKEW = 600
_METHODS = {
    "message": POST,
    "status": POST,
    "file": UPLOAD,
    "reaction": "reactions.add",
    "invitation": INVITE,
    "removal": REMOVE,
}
_CANNOT_EDIT_ERRORS = ("message_not_found", "cant_update_message", "edit_window_closed")
_ALREADY_DONE_ERRORS = ("already_reacted", "already_in_channel", "message_not_found")
# Without these, Slack would turn bare names into mentions and fetch every URL that an agent writes.
_NO_AUTO_MENTIONS = {"parse": "none", "link_names": False}
_NO_LINK_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}


@dataclass(frozen=True)
class _NextCall:
    link: ChannelLink
    method: str
    run: Callable[[], Awaitable[None]]
    is_status_edit: bool = False

    @property
    def rate_key(self) -> str:
        return self.link.channel or self.link.id


class Sender:
    def __init__(self, api: WebApi, records: SlackRecords, transaction: Transaction) -> None:
        self._api, self._records, self._transaction, self._problems = api, records, transaction, api.problems
        self.has_work = asyncio.Event()
        self.progress = asyncio.Condition()  # notified after each attempt
        self._taken_names: set[str] = set()

    async def run(self) -> None:
        while True:
            self.has_work.clear()
            now = time.monotonic()
            calls = self._next_calls()
            call = min(calls, key=lambda call: (max(self._ready_at(call), now), call.is_status_edit), default=None)
            if call and self._ready_at(call) <= now:
                await self._attempt(call)
                async with self.progress:
                    self.progress.notify_all()
            else:
                await waiting.at_most(self._ready_at(call) - now if call else None, self.has_work.wait())

    def _ready_at(self, call: _NextCall) -> float:
        methods = (call.method, STATUS_EDIT) if call.is_status_edit else (call.method,)
        return max(self._api.limiter.ready_at(method, call.rate_key) for method in methods)

    def _next_calls(self) -> Iterator[_NextCall]:
        """Yields the call at the head of each queue, oldest first."""
        links, pending_posts = {link.id: link for link in self._records.links()}, self._records.next_pending()
        for link in links.values():
            if link.is_ended and not any(pending.link == link.id for pending in pending_posts):
                yield _NextCall(link, ARCHIVE, partial(self._archive, link))
            elif link.channel is None:
                yield _NextCall(link, CREATE, partial(self._create, link))
        posting: set[str] = set()  # messages and files share one queue in each link, so they stay in order
        for pending in pending_posts:
            link, method = links[pending.link], EDIT if pending.ts else _METHODS[pending.kind]
            if link.channel and not (method in (POST, UPLOAD) and link.id in posting):
                is_status_edit = method == EDIT and pending.kind == "status"
                yield _NextCall(link, method, partial(self._send, link, pending), is_status_edit)
            if method in (POST, UPLOAD):
                posting.add(link.id)

    async def _attempt(self, call: _NextCall) -> None:
        with self._transaction():
            self._records.touch()
        try:
            await call.run()
            self._problems.clear(call.link.id)
        except SlackError as failure:
            if failure.kind == "refusal":
                self._on_refusal(call, failure)
        if call.is_status_edit:
            self._api.limiter.record_call(STATUS_EDIT, call.rate_key, time.monotonic())

    def _on_refusal(self, call: _NextCall, failure: SlackError) -> None:
        link = self._records.link(call.link.id)
        if link is None or link.channel != call.link.channel:  # the link got a new channel during the call
            return
        if link.is_ended:
            self._delete_link(link)
        else:
            self._api.limiter.record_failure(call.method, call.rate_key, time.monotonic())
            self._problems.report(link.id, _channel_problem(link, failure))

    async def _create(self, link: ChannelLink) -> None:
        """Create the channel, adding a suffix if its name is taken. An archived channel still holds its name."""
        suffixed = (f"{link.wanted_name}-{short_id(link.id, n)[:4]}" for n in range(len(self._taken_names)))
        name = next(name for name in (link.wanted_name, *suffixed) if name not in self._taken_names)
        try:
            created = (await self._api.call(CREATE, link.id, name=name, is_private=True))["channel"]
        except SlackError as failure:
            if failure.error != "name_taken":
                raise
            self._taken_names.add(name)
            return
        if name != link.wanted_name:
            log.info("#%s is taken, so the channel of %s is #%s", link.wanted_name, link.name, name)
        with self._transaction():
            self._records.update(link.id, channel=created["id"], channel_name=name)

    async def _archive(self, link: ChannelLink) -> None:
        if link.channel:
            await self._api.call(ARCHIVE, channel=link.channel)
        self._delete_link(link)

    def _delete_link(self, link: ChannelLink) -> None:
        self._problems.clear(link.id, f"{link.id}/invitation")
        with self._transaction():
            self._records.delete(link.id)

    async def _send(self, link: ChannelLink, pending: PendingPost) -> None:
        post, digest = self._records.post(pending)
        try:
            match post.kind:
                case "reaction":
                    await self._api.call("reactions.add", channel=link.channel, timestamp=post.target, name=post.text)
                case "invitation" | "removal":
                    await self._change_members(link, post)
                case "file":
                    await self._upload(link, pending, post)
                case _:
                    if not await self._send_message(link, pending, post, digest):
                        return
        except SlackError as failure:
            # If Slack refuses even the simplest form of a new message, the channel is at fault, so the post is kept.
            should_retry = pending.kind in ("message", "status") and not pending.ts and not link.is_ended
            if not _is_about_the_post(failure) or should_retry:
                raise
            self._report_dropped(link, post, failure)
        with self._transaction():
            self._records.mark_done(pending, digest)

    async def _change_members(self, link: ChannelLink, post: Post) -> None:
        """Invite or remove a user, unless that is outdated. Invitations and removals can overtake each other."""
        should_be_member = post.target == self._api.loader.owner or post.target in link.collaborators
        if post.kind == "invitation" and should_be_member:
            await self._api.call(INVITE, channel=link.channel, users=post.target)
            self._problems.clear(f"{link.id}/invitation")
        elif post.kind == "removal" and not should_be_member:
            try:
                await self._api.call(REMOVE, channel=link.channel, user=post.target)
            except SlackError as failure:
                if failure.error != "not_in_channel":  # for this method it means that the user has left already
                    raise

    async def _upload(self, link: ChannelLink, pending: PendingPost, post: Post) -> None:
        def has_file(message: Json) -> bool:
            return any(file.get("title") == post.target for file in message.get("files") or ())

        if pending.tried_at is None or not await self._find(link, post.thread, has_file, pending.tried_at):
            self._save_delivery(pending, None, tried_at=pending.tried_at or time.time())
            where = {"channel": link.channel, "thread_ts": post.thread}
            await self._api.call(UPLOAD, content=post.text, filename=post.target, title=post.target, **where)

    def _report_dropped(self, link: ChannelLink, post: Post, failure: SlackError) -> None:
        if post.kind == "removal":
            message = f"Slack will not remove {post.target} from #{link.channel_name} ({failure.error})"
            hint = f"They can still read it. Remove them in Slack, then run `roost slack link {link.name}`."
            self._problems.report(f"{link.id}/invitation", RoostError("slack_failed", message, hint))
        elif post.kind == "invitation" and failure.error not in _ALREADY_DONE_ERRORS:
            message = f"Slack will not invite {post.target} to #{link.channel_name} ({failure.error})"
            hint = f"Check that member ID, then run `roost slack link {link.name}`."
            self._problems.report(f"{link.id}/invitation", RoostError("slack_failed", message, hint))
        elif failure.error not in _ALREADY_DONE_ERRORS:
            log.warning("%s, so #%s lacks a %s", failure.message, link.channel_name, post.kind)

    async def _send_message(self, link: ChannelLink, pending: PendingPost, post: Post, digest: str) -> bool:
        """Post or edit a message. Returns whether Slack now has this version of it."""
        mark = f"roost-{short_id(link.id, pending.key)}"

        def has_mark(message: Json) -> bool:
            return any(block.get("block_id") == mark for block in message.get("blocks") or ())

        if pending.tried_at is not None:  # the last attempt got no reply, so Slack may have the message
            found = await self._find(link, post.thread, has_mark, pending.tried_at)
            self._save_delivery(pending, found)
            return False
        try:
            await self._post_or_edit(link, pending, post, mark)
        except SlackError as failure:
            if pending.ts and failure.error in _CANNOT_EDIT_ERRORS:
                self._save_delivery(pending, None)
                return False
            if not _is_about_the_post(failure) or (fallback := _fallback(post, failure)) is None:
                raise
            log.warning("%s, so a post in #%s is simplified", failure.message, link.channel_name)
            with self._transaction():
                self._records.replace_content(pending, digest, fallback)
            return False
        return True

    async def _post_or_edit(self, link: ChannelLink, pending: PendingPost, post: Post, mark: str) -> None:
        first, *rest = post.blocks
        content: Json = {"channel": link.channel, "text": post.text, "blocks": [first | {"block_id": mark}, *rest]}
        content |= _NO_AUTO_MENTIONS
        if pending.ts:
            await self._api.call(EDIT, ts=pending.ts, **content)
            return
        self._save_delivery(pending, None, tried_at=time.time())
        try:
            posted = await self._api.call(POST, thread_ts=post.thread, **content, **_NO_LINK_PREVIEWS)
            self._save_delivery(pending, posted["ts"])
        except SlackError as failure:
            if failure.kind != "outage":
                self._save_delivery(pending, None)
            raise

    async def _find(
        self, link: ChannelLink, thread: str | None, matches: Callable[[Json], bool], since: float
    ) -> str | None:
        """Search the channel or thread for a message posted after `since`, and return its timestamp."""
        method, where = ("conversations.replies", {"ts": thread}) if thread else ("conversations.history", {})
        oldest = f"{since - MAX_CLOCK_SKEW:.6f}"
        try:
            async for page in self._api.pages(method, channel=link.channel, oldest=oldest, **where):
                for message in page:
                    if matches(message):
                        return str(message["ts"])
        except SlackError as failure:
            if failure.kind not in ("refusal", "scope"):  # if it cannot search, a duplicate beats a lost post
                raise
        return None

    def _save_delivery(self, pending: PendingPost, ts: str | None, tried_at: float | None = None) -> None:
        with self._transaction():
            self._records.save_delivery(pending, ts, tried_at)


def _is_about_the_post(failure: SlackError) -> bool:
    return failure.kind == "refusal" and failure.error not in CHANNEL_LOST_ERRORS


def _fallback(post: Post, failure: SlackError) -> Post | None:
    """Returns what to try after a refusal: a summary if the content was refused, or else the post with no thread."""
    if not any(word in failure.error for word in ("blocks", "too_long")):
        return replace(post, thread=None) if post.thread else None
    summary = (blocks.section(post.text), blocks.note("Slack refused the rest of this. It is on roost's boards."))
    return None if post.blocks == summary else replace(post, blocks=summary)


def _channel_problem(link: ChannelLink, failure: SlackError) -> RoostError:
    if failure.error not in CHANNEL_LOST_ERRORS:
        return RoostError("slack_failed", f"{failure.message}, for {link.name}", "roost keeps trying.")
    what = "is archived" if failure.error == "is_archived" else "is gone, or roost is no longer in it"
    hint = f"Its posts are kept. Restore the channel, or run `roost slack link {link.name}` for a new one."
    return RoostError("slack_failed", f"#{link.channel_name}, the channel of {link.name}, {what}", hint)

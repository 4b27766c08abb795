"""Getting posts to Slack: each once, and a channel's messages in order.

Edits, reactions, invitations and removals each have a queue of their own, so that none holds up a message.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from roost import waiting
from roost.core.signals import Json
from roost.core.slack import Link, Post
from roost.core.text import short_id
from roost.errors import RoostError
from roost.slack import blocks
from roost.slack.calls import Calls, Failure
from roost.slack.pace import EDIT, POST, STATUS_EDIT
from roost.slack.problems import Problems
from roost.store.slack import Due, SlackRecords
from roost.store.tables import Transaction

log = logging.getLogger("roost.slack")
CREATE = "conversations.create"
ARCHIVE = "conversations.archive"
INVITE = "conversations.invite"
REMOVE = "conversations.kick"
UPLOAD = "files.upload_v2"
LOST = ("is_archived", "channel_not_found", "not_in_channel")
# How far Slack's clock may be behind this machine's.
CLOCK_SLACK = 600
_METHODS = {
    "message": POST,
    "status": POST,
    "file": UPLOAD,
    "reaction": "reactions.add",
    "invitation": INVITE,
    "removal": REMOVE,
}
_UNEDITABLE = ("message_not_found", "cant_update_message", "edit_window_closed")
_DONE_ALREADY = ("already_reacted", "already_in_channel", "message_not_found")
# Slack would otherwise fetch every address that an agent writes, and make mentions of bare names.
_INERT = {"parse": "none", "link_names": False}
_UNFETCHED = {"unfurl_links": False, "unfurl_media": False}


@dataclass(frozen=True)
class Job:
    link: Link
    method: str
    run: Callable[[], Awaitable[None]]
    is_status_edit: bool = False

    @property
    def lane(self) -> str:
        return self.link.channel or self.link.id


class Sender:
    def __init__(self, calls: Calls, records: SlackRecords, transaction: Transaction, problems: Problems) -> None:
        self._calls, self._records, self._transaction, self._problems = calls, records, transaction, problems
        self.has_work = asyncio.Event()
        self.progress = asyncio.Condition()  # notified after each try
        self._taken_names: set[str] = set()

    async def run(self) -> None:
        while True:
            self.has_work.clear()
            now = time.monotonic()
            job = min(self._jobs(), key=lambda job: (max(self._ready_at(job), now), job.is_status_edit), default=None)
            if job and self._ready_at(job) <= now:
                await self._attempt(job)
                async with self.progress:
                    self.progress.notify_all()
            else:
                await waiting.at_most(self._ready_at(job) - now if job else None, self.has_work.wait())

    def _ready_at(self, job: Job) -> float:
        methods = (job.method, STATUS_EDIT) if job.is_status_edit else (job.method,)
        return max(self._calls.pace.ready_at(method, job.lane) for method in methods)

    def _jobs(self) -> Iterator[Job]:
        """The next of each queue, the oldest first."""
        links, waiting = {link.id: link for link in self._records.links()}, self._records.due()
        for link in links.values():
            if link.is_ended and not any(due.link == link.id for due in waiting):
                yield Job(link, ARCHIVE, partial(self._archive, link))
            elif link.channel is None:
                yield Job(link, CREATE, partial(self._create, link))
        posting: set[str] = set()  # messages and files share one queue in each link, so they stay in order
        for due in waiting:
            link, method = links[due.link], EDIT if due.ts else _METHODS[due.kind]
            if link.channel and not (method in (POST, UPLOAD) and link.id in posting):
                yield Job(link, method, partial(self._send, link, due), method == EDIT and due.kind == "status")
            if method in (POST, UPLOAD):
                posting.add(link.id)

    async def _attempt(self, job: Job) -> None:
        with self._transaction():
            self._records.touch()
        try:
            await job.run()
            self._problems.clear(job.link.id)
        except Failure as failure:
            if failure.cause == "refusal":
                self._refused(job, failure)
        if job.is_status_edit:
            self._calls.pace.used(STATUS_EDIT, job.lane, time.monotonic())

    def _refused(self, job: Job, failure: Failure) -> None:
        link = self._records.link(job.link.id)
        if link is None or link.channel != job.link.channel:  # it was given a new one meanwhile
            return
        if link.is_ended:
            self._forget(link)
        else:
            self._calls.pace.failed(job.method, job.lane, time.monotonic())
            self._problems.report(link.id, _trouble(link, failure))

    async def _create(self, link: Link) -> None:
        """An archived channel keeps its name, so that of an earlier session is taken too."""
        names = (
            link.wanted_name,
            *(f"{link.wanted_name}-{short_id(link.id, n)[:4]}" for n in range(len(self._taken_names))),
        )
        name = next(name for name in names if name not in self._taken_names)
        try:
            made = (await self._calls.call(CREATE, link.id, name=name, is_private=True))["channel"]
        except Failure as failure:
            if failure.error != "name_taken":
                raise
            self._taken_names.add(name)
            return
        if name != link.wanted_name:
            log.info("#%s is taken, so the channel of %s is #%s", link.wanted_name, link.name, name)
        with self._transaction():
            self._records.change(link.id, channel=made["id"], channel_name=name)

    async def _archive(self, link: Link) -> None:
        if link.channel:
            await self._calls.call(ARCHIVE, channel=link.channel)
        self._forget(link)

    def _forget(self, link: Link) -> None:
        self._problems.clear(link.id, f"{link.id}/invitation")
        with self._transaction():
            self._records.forget(link.id)

    async def _send(self, link: Link, due: Due) -> None:
        post, digest = self._records.post(due)
        try:
            match post.kind:
                case "reaction":
                    await self._calls.call("reactions.add", channel=link.channel, timestamp=post.target, name=post.text)
                case "invitation" | "removal":
                    await self._change_members(link, post)
                case "file":
                    await self._upload(link, due, post)
                case _:
                    if not await self._say(link, due, post, digest):
                        return
        except Failure as failure:
            # What is refused even at its simplest is the channel's fault, and waits for that to be mended.
            is_kept = due.kind in ("message", "status") and not due.ts and not link.is_ended
            if failure.cause != "refusal" or failure.error in LOST or is_kept:
                raise
            self._pass_over(link, post, failure)
        with self._transaction():
            self._records.settle(due, digest)

    async def _change_members(self, link: Link, post: Post) -> None:
        """The two queues can overtake each other, so a change that is no longer wanted is left out."""
        is_welcome = post.target == self._calls.keyring.owner or post.target in link.collaborators
        if post.kind == "invitation" and is_welcome:
            await self._calls.call(INVITE, channel=link.channel, users=post.target)
            self._problems.clear(f"{link.id}/invitation")
        elif post.kind == "removal" and not is_welcome:
            try:
                await self._calls.call(REMOVE, channel=link.channel, user=post.target)
            except Failure as failure:
                if failure.error != "not_in_channel":  # here that is said of the user, and not of roost
                    raise

    async def _upload(self, link: Link, due: Due, post: Post) -> None:
        def has_file(message: Json) -> bool:
            return any(file.get("title") == post.target for file in message.get("files") or ())

        if due.tried_at is None or not await self._find(link, post.thread, has_file, due.tried_at):
            self._locate(due, None, tried_at=due.tried_at or time.time())
            where = {"channel": link.channel, "thread_ts": post.thread}
            await self._calls.call(UPLOAD, content=post.text, filename=post.target, title=post.target, **where)

    def _pass_over(self, link: Link, post: Post, failure: Failure) -> None:
        if post.kind == "removal":
            message = f"Slack will not remove {post.target} from #{link.channel_name} ({failure.error})"
            hint = f"They can still read it. Remove them in Slack, then run `roost slack link {link.name}`."
            self._problems.report(f"{link.id}/invitation", RoostError("slack_failed", message, hint))
        elif post.kind == "invitation" and failure.error not in _DONE_ALREADY:
            message = f"Slack will not invite {post.target} to #{link.channel_name} ({failure.error})"
            hint = f"Check that member ID, then run `roost slack link {link.name}`."
            self._problems.report(f"{link.id}/invitation", RoostError("slack_failed", message, hint))
        elif failure.error not in _DONE_ALREADY:
            log.warning("%s, so #%s lacks a %s", failure.message, link.channel_name, post.kind)

    async def _say(self, link: Link, due: Due, post: Post, digest: str) -> bool:
        """Whether Slack now has this version."""
        mark = f"roost-{short_id(link.id, due.key)}"

        def has_mark(message: Json) -> bool:
            return any(block.get("block_id") == mark for block in message.get("blocks") or ())

        if due.tried_at is not None:  # the last try was cut off, and may have arrived
            found = await self._find(link, post.thread, has_mark, due.tried_at)
            self._locate(due, found)
            return False
        try:
            await self._write(link, due, post, mark)
        except Failure as failure:
            if due.ts and failure.error in _UNEDITABLE:
                self._locate(due, None)
                return False
            if failure.cause != "refusal" or failure.error in LOST or (lesser := _lesser(post, failure)) is None:
                raise
            log.warning("%s, so a post in #%s is simplified", failure.message, link.channel_name)
            with self._transaction():
                self._records.simplify(due, digest, lesser)
            return False
        return True

    async def _write(self, link: Link, due: Due, post: Post, mark: str) -> None:
        first, *rest = post.blocks
        content: Json = {"channel": link.channel, "text": post.text, "blocks": [first | {"block_id": mark}, *rest]}
        content |= _INERT
        if due.ts:
            await self._calls.call(EDIT, ts=due.ts, **content)
            return
        self._locate(due, None, tried_at=time.time())
        try:
            self._locate(due, (await self._calls.call(POST, thread_ts=post.thread, **content, **_UNFETCHED))["ts"])
        except Failure as failure:
            if failure.cause != "outage":
                self._locate(due, None)
            raise

    async def _find(self, link: Link, thread: str | None, is_it: Callable[[Json], bool], since: float) -> str | None:
        method, where = ("conversations.replies", {"ts": thread}) if thread else ("conversations.history", {})
        try:
            async for page in self._calls.pages(
                method, channel=link.channel, oldest=f"{since - CLOCK_SLACK:.6f}", **where
            ):
                for message in page:
                    if is_it(message):
                        return str(message["ts"])
        except Failure as failure:
            if failure.cause not in ("refusal", "scope"):  # with no way to look, twice is better than never
                raise
        return None

    def _locate(self, due: Due, ts: str | None, tried_at: float | None = None) -> None:
        with self._transaction():
            self._records.locate(due, ts, tried_at)


def _lesser(post: Post, failure: Failure) -> Post | None:
    """What to try when Slack refuses a post: a summary if it is for its content, or else outside its thread."""
    if not any(word in failure.error for word in ("blocks", "too_long")):
        return replace(post, thread=None) if post.thread else None
    summary = (blocks.section(post.text), blocks.note("Slack refused the rest of this. It is on roost's boards."))
    return None if post.blocks == summary else replace(post, blocks=summary)


def _trouble(link: Link, failure: Failure) -> RoostError:
    if failure.error not in LOST:
        return RoostError("slack_failed", f"{failure.message}, for {link.name}", "roost keeps trying.")
    what = "is archived" if failure.error == "is_archived" else "is gone, or roost is no longer in it"
    hint = f"Its posts are kept. Bring it back, or `roost slack link {link.name}` makes a new one."
    return RoostError("slack_failed", f"#{link.channel_name}, the channel of {link.name}, {what}", hint)

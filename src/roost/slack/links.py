"""Linking a session to a channel, sharing the channel with collaborators, and unlinking it."""

import asyncio
import contextlib

from roost.core.session import Session
from roost.errors import NotFound
from roost.operations.context import Context, new_id
from roost.slack.mirror import Mirror
from roost.slack.sender import CHANNEL_LOST_ERRORS, INVITE, Sender
from roost.slack.web_api import SlackError, WebApi
from roost.store.slack import ChannelLink, Post
from roost.views.slack import SlackLink

CREATE_TIMEOUT = 10.0


class LinkManager:
    def __init__(self, ctx: Context, api: WebApi, mirror: Mirror, sender: Sender) -> None:
        self._records, self._transaction = ctx.ledger.slack_records, ctx.ledger.transaction
        self._api, self._problems, self._mirror, self._sender = api, api.problems, mirror, sender

    def in_channel(self, channel: str) -> ChannelLink | None:
        return self._records.open_link(channel=channel)

    def listed(self) -> list[SlackLink]:
        return [self._view(link) for link in self._records.open_links()]

    def add(self, session: Session) -> ChannelLink:
        """Store a link. The sender creates its channel when it can, and every turn from now on is posted there."""
        if link := self._current(session):
            return link
        last = session.facts.last_turn
        link = ChannelLink(new_id(), session.spec.id, session.spec.name, turn=last.number + 1 if last else 0)
        self._mirror.add(link)
        self._invite(link, self._api.loader.owner)
        return link

    async def link(self, session: Session) -> SlackLink:
        """Link a session, and wait until its channel exists and the owner is invited, or until that has failed."""
        link = self.add(session)
        self._api.retry_now()
        self._sender.has_work.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(CREATE_TIMEOUT):
                if link.channel:
                    await self._repair(link)
                async with self._sender.progress:
                    while not self._is_set_up(link):
                        await self._sender.progress.wait()
                        if self._problem(link):
                            break
        return self._view(self._records.link(link.id) or link)

    def unlink(self, session: Session) -> SlackLink:
        if (link := self._current(session)) is None:
            hint = "`roost slack ls` lists the sessions that have one."
            raise NotFound("not_linked", f"{session.spec.name} has no channel", hint)
        with self._transaction():
            self._mirror.end(link, "runs on without this channel")
        self._sender.has_work.set()
        return self._view(link)

    def share(self, link: ChannelLink, collaborators: dict[str, str]) -> None:
        with self._transaction():
            self._records.update(link.id, collaborators=collaborators)
            for user in link.collaborators.keys() - collaborators.keys():
                self._records.put(link.id, f"removal/{new_id()}", Post("removal", target=user))
        self._invite(link, *(collaborators.keys() - link.collaborators.keys()))

    def _current(self, session: Session) -> ChannelLink | None:
        """Returns the session's link. The mirror runs first, to end any link of a removed session with this name."""
        self._mirror.catch_up()
        return self._records.open_link(name=session.spec.name)

    async def _repair(self, link: ChannelLink) -> None:
        """Invite the owner again, and if Slack answers that the channel has gone, arrange for a new one."""
        owner = self._api.loader.owner
        try:
            await self._api.call(INVITE, channel=link.channel, users=owner)
        except SlackError as failure:
            if failure.error in CHANNEL_LOST_ERRORS:
                with self._transaction():
                    self._records.leave_channel(link.id)
                self._mirror.post_current_state(link)
                self._invite(link, owner, *link.collaborators)
            elif failure.error != "already_in_channel":
                return
        self._problems.clear(link.id, f"{link.id}/invitation")

    def _invite(self, link: ChannelLink, *users: str | None) -> None:
        with self._transaction():
            for user in filter(None, users):
                self._records.put(link.id, f"invitation/{new_id()}", Post("invitation", target=user))
        self._sender.has_work.set()

    def _is_set_up(self, link: ChannelLink) -> bool:
        return not any(post.link == link.id and post.kind == "invitation" for post in self._records.next_pending())

    def _problem(self, link: ChannelLink) -> str | None:
        """Returns a problem of this link or of the whole bridge, if there is one."""
        others = {each.id for each in self._records.links()} - {link.id}
        found = (p for about, p in self._problems.current.items() if about.partition("/")[0] not in others)
        return next((f"{problem.message}. {problem.hint}" for problem in found), None)

    def _view(self, link: ChannelLink) -> SlackLink:
        return {
            "session": link.name,
            "channel": link.channel,
            "channel_name": link.channel_name or None,
            "collaborators": list(link.collaborators),
            "unposted": self._records.count_pending(link.id),
            "problem": self._problem(link),
        }

"""Giving a session a channel, sharing it, and letting it go."""

import asyncio
import contextlib

from roost.core.session import Session
from roost.core.slack import Link, Post
from roost.errors import RoostError
from roost.operations.context import Context, new_id
from roost.slack.calls import Calls, Failure
from roost.slack.mirror import Mirror
from roost.slack.problems import Problems
from roost.slack.sender import INVITE, LOST, Sender
from roost.views.slack import SlackLink

MADE_WITHIN = 10.0


class Links:
    def __init__(self, ctx: Context, calls: Calls, problems: Problems, mirror: Mirror, sender: Sender) -> None:
        self._records, self._transaction = ctx.ledger.slack_records, ctx.ledger.transaction
        self._calls, self._problems, self._mirror, self._sender = calls, problems, mirror, sender

    def in_channel(self, channel: str) -> Link | None:
        return self._records.open_link(channel=channel)

    def listed(self) -> list[SlackLink]:
        return [self._view(link) for link in self._records.open_links()]

    def add(self, session: Session) -> Link:
        """Record the wish. The channel is made when Slack can be reached, and is given every turn from now on."""
        if link := self._current(session):
            return link
        last = session.facts.last_turn
        link = Link(new_id(), session.spec.id, session.spec.name, turn=last.number + 1 if last else 0)
        self._mirror.add(link)
        self._invite(link, self._calls.keyring.owner)
        return link

    async def link(self, session: Session) -> SlackLink:
        """Returns once the channel is made and the owner invited, or once it is known why not."""
        link = self.add(session)
        self._calls.retry_now()
        self._sender.has_work.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(MADE_WITHIN):
                if link.channel:
                    await self._mend(link)
                async with self._sender.progress:
                    while not self._is_made(link):
                        await self._sender.progress.wait()
                        if self._problem(link):
                            break
        return self._view(self._records.link(link.id) or link)

    def unlink(self, session: Session) -> SlackLink:
        if (link := self._current(session)) is None:
            hint = "`roost slack ls` lists those that do."
            raise RoostError("not_linked", f"{session.spec.name} has no channel", hint)
        with self._transaction():
            self._mirror.end(link, "runs on without this channel")
        self._sender.has_work.set()
        return self._view(link)

    def share(self, link: Link, collaborators: dict[str, str]) -> None:
        with self._transaction():
            self._records.change(link.id, collaborators=collaborators)
            for user in link.collaborators.keys() - collaborators.keys():
                self._records.put(link.id, f"removal/{new_id()}", Post("removal", target=user))
        self._invite(link, *(collaborators.keys() - link.collaborators.keys()))

    def _current(self, session: Session) -> Link | None:
        """Catching up ends the link of a removed session that had the same name."""
        self._mirror.catch_up()
        return self._records.open_link(name=session.spec.name)

    async def _mend(self, link: Link) -> None:
        """Inviting the owner again also shows whether the channel is still there."""
        owner = self._calls.keyring.owner
        try:
            await self._calls.call(INVITE, channel=link.channel, users=owner)
        except Failure as failure:
            if failure.error in LOST:
                with self._transaction():
                    self._records.leave_channel(link.id)
                self._mirror.introduce(link)
                self._invite(link, owner, *link.collaborators)
            elif failure.error != "already_in_channel":
                return
        self._problems.clear(link.id, f"{link.id}/invitation")

    def _invite(self, link: Link, *users: str | None) -> None:
        with self._transaction():
            for user in filter(None, users):
                self._records.put(link.id, f"invitation/{new_id()}", Post("invitation", target=user))
        self._sender.has_work.set()

    def _is_made(self, link: Link) -> bool:
        return not any(due.link == link.id and due.kind == "invitation" for due in self._records.due())

    def _problem(self, link: Link) -> str | None:
        """Its own, or one that all links have."""
        others = {each.id for each in self._records.links()} - {link.id}
        found = (p for about, p in self._problems.current.items() if about.partition("/")[0] not in others)
        return next((f"{problem.message}. {problem.hint}" for problem in found), None)

    def _view(self, link: Link) -> SlackLink:
        return {
            "session": link.name,
            "channel": link.channel,
            "channel_name": link.channel_name or None,
            "collaborators": list(link.collaborators),
            "unposted": self._records.count_due(link.id),
            "problem": self._problem(link),
        }

"""What happens in sessions, turned into posts.

Each post has a key, and putting the same one again changes nothing. They commit together with how far the events and
turns have been read, so a crash neither loses nor doubles one.
"""

import contextlib
from collections.abc import Iterator

from roost import views
from roost.core.facts import Prompt, Turn
from roost.core.session import Session
from roost.core.slack import Link, Post, place_of
from roost.errors import RoostError
from roost.features.teams import task_operations, team_operations
from roost.operations import feed, messages, serializers, slack, waits
from roost.operations.context import Context
from roost.slack import asks, cards
from roost.slack.markup import clipped

_KINDS = ("ask", "message", "task", "removed")
_REACTIONS = {"queued": "inbox_tray", "submitted": "eyes", "finished": "white_check_mark"}
_UNDELIVERED = {
    "cancelled": "This was cancelled before the agent had it.",
    "uncertain": "This was typed, but nothing shows that it arrived. `/roost outbox` can send it again.",
}
_OWN_PROMPTS = {"notification": "Background work reported back.", "wakeup": "The agent woke itself, as scheduled."}
_RESTORED = (
    "roost's records were restored from a backup. Nothing that was written here before is sent again, "
    "so repeat what the agent has not answered."
)
Timed = tuple[float, str, str, Post]  # when it happened in wall time, its link, its key


class Mirror:
    def __init__(self, ctx: Context) -> None:
        self._ctx, self._records = ctx, ctx.ledger.slack_records
        self._shown: dict[str, tuple[Session, str | None]] = {}  # by link: the session and its team, as last posted
        self._told: dict[str, dict[int, Turn]] = {}  # by link: the turns as last posted

    def catch_up(self) -> None:
        links = {link.name: link for link in self._records.open_links()}
        if not links:
            self._shown, self._told = {}, {}
            return
        try:
            with self._ctx.ledger.transaction(durable=False):  # the sender syncs before each call to Slack
                found = list(self._of_events(links))
                for link in links.values():
                    found += self._of_session(link)
                for _, id, key, post in sorted(found, key=lambda timed: timed[0]):
                    self._records.put(id, key, post)
                for link in self._records.links():
                    self._note_restore(link)
        except Exception:
            self._shown, self._told = {}, {}
            raise

    def add(self, link: Link) -> None:
        """Call it straight after `catch_up`, since it passes over every event so far."""
        with self._ctx.ledger.transaction():
            self._records.advance(waits.latest_event(self._ctx.runtime, own=False))
            self._records.add(link)
        self.introduce(link)

    def introduce(self, link: Link) -> None:
        """Post what is going on already, for a new channel."""
        self._shown.pop(link.id, None)
        self.catch_up()
        with self._ctx.ledger.transaction():
            for ask in feed.list_local(self._ctx, include_ended=False):
                if ask["session"] == link.name:
                    for key, post in asks.posts(ask):
                        self._records.put(link.id, key, post)
            if team := team_operations.of_session(self._ctx, link.session):
                for task in team.active:
                    for _, id, key, post in self._of_task(task.id, 0, {link.name: link}):
                        self._records.put(id, key, post)

    def end(self, link: Link, why: str) -> None:
        self._records.put(link.id, "status", cards.removed(link.name, why))
        self._records.change(link.id, is_ended=True)
        self._shown.pop(link.id, None)
        self._told.pop(link.id, None)

    def _note_restore(self, link: Link) -> None:
        """The first catching up after a restore goes over turns that the channel may have been given already."""
        if link.restored_from is not None:
            self._records.doubt_posts(link.id, link.restored_from)
            self._records.put(link.id, f"restored/{link.restored_from}", cards.remark(_RESTORED))
            self._records.change(link.id, restored_from=None)

    def _of_events(self, links: dict[str, Link]) -> Iterator[Timed]:
        """A link leaves `links` with its session, whose name a later one may take."""
        while events := waits.events(self._ctx, self._records.progress, _KINDS, waits.PAGE):
            for event in events:
                link, subject, at = links.get(event["session"]), event["subject"] or "", event["at"]
                with contextlib.suppress(RoostError):  # its subject has gone with its session
                    if event["kind"] == "task":
                        yield from self._of_task(subject, at, links)
                    elif link and event["kind"] == "ask":
                        yield from ((at, link.id, *keyed) for keyed in asks.posts(feed.show(self._ctx, subject)))
                    elif link and event["kind"] == "message":
                        yield from ((at, link.id, *keyed) for keyed in self._receipts(link, event))
                    elif link:
                        self.end(links.pop(link.name), "has been removed")
            self._records.advance(events[-1]["id"])

    def _of_task(self, id: str, at: float, links: dict[str, Link]) -> Iterator[Timed]:
        task = task_operations.show(self._ctx, id)
        for name in (task["worker"], team_operations.show(self._ctx, task["team"])["coordinator"]):
            if name in links:
                yield at, links[name].id, f"task/{id}", cards.task(task)

    def _receipts(self, link: Link, event: views.Event) -> Iterator[tuple[str, Post]]:
        if place := place_of(messages.show(self._ctx, event["subject"] or "")["key"], link):
            (ts, thread), delivery = place, event["state"]
            emoji = _REACTIONS.get(delivery, "x") if event["reason"] in (None, "finished") else "x"
            yield f"reaction/{ts}/{emoji}", Post("reaction", emoji, target=ts)
            if delivery in _UNDELIVERED:
                yield f"undelivered/{ts}", cards.remark(_UNDELIVERED[delivery], thread or ts)

    def _of_session(self, link: Link) -> Iterator[Timed]:
        if (session := slack.find(self._ctx, link.session)) is None:
            self.end(link, "has been removed")
            return
        team = team_operations.of_session(self._ctx, link.session)
        team_name = team.name if team else None
        was, was_in = self._shown.get(link.id, (None, None))
        if was is not session or was_in != team_name:
            self._shown[link.id] = session, team_name
            yield 0.0, link.id, "status", cards.status(serializers.session(self._ctx.runtime, session))
            yield from self._of_turns(link, session)

    def _of_turns(self, link: Link, session: Session) -> Iterator[Timed]:
        """The last turn that has ended is read again, since its answer can come late."""
        told, thread = self._told.get(link.id, {}), link.thread
        turns = slack.turns_from(self._ctx, session, link.turn)
        self._told[link.id] = {turn.number: turn for turn in turns}
        for turn in turns:
            if turn.ended_at is not None and turn.number > link.turn:
                self._records.change(link.id, turn=turn.number, thread=thread)
            sent = {p.message: messages.show(self._ctx, p.message) for p in turn.prompts if p.message}
            # A turn that nobody prompted goes on with the one before, and is answered in the same place.
            if turn.origin in ("typed", "message"):
                place = next(filter(None, (place_of(message["key"], link) for message in sent.values())), None)
                thread = place[1] if place else None
            if told.get(turn.number) == turn:
                continue
            for index, prompt in enumerate(turn.prompts):
                if post := _mirrored(prompt, sent.get(prompt.message or ""), link, thread, is_first=index == 0):
                    yield slack.wall_time(prompt.at), link.id, f"turn/{turn.number}/{prompt.fingerprint}", post
            if turn.ended_at is not None:
                for index, post in enumerate(cards.answer(turn, thread)):
                    yield slack.wall_time(turn.ended_at), link.id, f"turn/{turn.number}/{post.kind}/{index}", post


def _mirrored(
    prompt: Prompt, message: views.Message | None, link: Link, thread: str | None, *, is_first: bool
) -> Post | None:
    if prompt.waiting:  # a later turn may take it
        return None
    if message is None:
        if prompt.origin in _OWN_PROMPTS:
            return cards.remark(_OWN_PROMPTS[prompt.origin], thread) if is_first else None
        return cards.prompt("Typed in the terminal" if prompt.origin == "typed" else "Prompted", prompt.text)
    if message["nudges"]:
        about = [key.replace("_", " ") for key in message["nudges"]]
        return cards.remark(f"roost prompted the agent: {', '.join(about)}.")
    if place_of(message["key"], link):
        return None
    return cards.prompt(f"Sent by {clipped(message['sender'], 100)}", message["text"])

"""The Slack bridge's links, its posts on their way out, and its journal of what came in."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from roost.core.slack import ChannelLink, IncomingEvent, Post
from roost.core.text import short_id
from roost.store.tables import Tables

_LINK, _POST, _EVENT = TypeAdapter(ChannelLink), TypeAdapter(Post), TypeAdapter(IncomingEvent)
# Every link is read at each change to any session, and few of them have changed.
_parsed_link = functools.lru_cache(maxsize=1024)(_LINK.validate_json)


@dataclass(frozen=True)
class PendingPost:
    position: int
    link: str
    key: str
    kind: str
    ts: str | None
    tried_at: float | None


class SlackRecords(Tables):
    # Links

    def links(self) -> list[ChannelLink]:
        return self._select(_parsed_link, "slack_links", "ORDER BY rowid")

    def open_links(self) -> list[ChannelLink]:
        return [link for link in self.links() if not link.is_ended]

    def link(self, id: str) -> ChannelLink | None:
        return next(iter(self._select(_parsed_link, "slack_links", "WHERE id = ?", id)), None)

    def open_link(self, *, name: str | None = None, channel: str | None = None) -> ChannelLink | None:
        found = (link for link in self.open_links() if link.name == name or (channel and link.channel == channel))
        return next(found, None)

    def add(self, link: ChannelLink) -> None:
        row = (link.id, _LINK.dump_json(link).decode())
        self._db.execute("INSERT INTO slack_links (id, record) VALUES (?, ?)", row)

    def update(self, id: str, **changes: Any) -> None:
        """Only these fields, since the caller's copy may be from before a call to Slack."""
        if link := self.link(id):
            record = _LINK.dump_json(replace(link, **changes)).decode()
            self._db.execute("UPDATE slack_links SET record = ? WHERE id = ?", (record, id))

    def delete(self, id: str) -> None:
        self._db.execute("DELETE FROM slack_links WHERE id = ?", (id,))

    def leave_channel(self, id: str) -> None:
        """What has not been posted goes to the link's next channel."""
        self.update(id, channel=None, channel_name="", thread=None, heard_until="0")
        self._db.execute("DELETE FROM slack_posts WHERE link = ? AND (record IS NULL OR kind = 'reaction')", (id,))
        unsent = "ts = NULL, tried_at = NULL, record = json_set(record, '$.thread', NULL)"
        self._db.execute(f"UPDATE slack_posts SET {unsent} WHERE link = ?", (id,))

    @property
    def event_cursor(self) -> int:
        return int(self._db.execute("SELECT event FROM slack_progress").fetchone()[0])

    def set_event_cursor(self, event: int) -> None:
        self._db.execute("UPDATE slack_progress SET event = ?", (event,))

    def touch(self) -> None:
        """Write without changing anything, so that the transaction fails if the disk is full.

        The bridge commits this before it acts, since an action that cannot be recorded would be repeated. The commit
        is durable, so it also gets every earlier commit onto the disk.
        """
        for step in (1, -1):  # SQLite skips an update that changes nothing
            self._db.execute("UPDATE slack_progress SET event = event + ?", (step,))

    # Posts

    def put(self, link: str, key: str, post: Post) -> None:
        """Make this what the key stands for. Slack is sent only the latest version, and only once."""
        record = _POST.dump_json(post).decode()
        self._db.execute(
            "INSERT INTO slack_posts (link, key, kind, digest, record) VALUES (?, ?, ?, ?, ?) ON CONFLICT (link, key)"
            " DO UPDATE SET digest = excluded.digest, record = excluded.record WHERE digest != excluded.digest",
            (link, key, post.kind, short_id(record), record),
        )

    def next_pending(self) -> list[PendingPost]:
        """For each link, the oldest of each kind that is to be posted, and of each that is to be edited."""
        columns = "min(position), link, key, kind, ts, tried_at"
        query = f"SELECT {columns} FROM slack_posts WHERE record IS NOT NULL GROUP BY link, kind, ts IS NULL ORDER BY 1"
        return [PendingPost(*row) for row in self._db.execute(query)]

    def unsent(self) -> list[Post]:
        return self._select(_POST.validate_json, "slack_posts", "WHERE record IS NOT NULL")

    def count_pending(self, link: str) -> int:
        query = "SELECT count(*) FROM slack_posts WHERE link = ? AND record IS NOT NULL"
        return int(self._db.execute(query, (link,)).fetchone()[0])

    def post(self, pending: PendingPost) -> tuple[Post, str]:
        """With its digest."""
        query = "SELECT record, digest FROM slack_posts WHERE position = ?"
        record, digest = self._db.execute(query, (pending.position,)).fetchone()
        return _POST.validate_json(record), digest

    def save_delivery(self, pending: PendingPost, ts: str | None, tried_at: float | None = None) -> None:
        self._db.execute(
            "UPDATE slack_posts SET ts = ?, tried_at = ? WHERE position = ?", (ts, tried_at, pending.position)
        )

    def mark_possibly_sent(self, link: str, since: float) -> None:
        """Slack may have been given the unsent posts since then. Each is looked for before it is sent."""
        unsent = "link = ? AND record IS NOT NULL AND ts IS NULL"
        tried = f"UPDATE slack_posts SET tried_at = min(coalesce(tried_at, ?), ?) WHERE {unsent}"
        self._db.execute(tried, (since, since, link))

    def replace_content(self, pending: PendingPost, digest: str, post: Post) -> None:
        """Send this in place of that version."""
        query = "UPDATE slack_posts SET record = ? WHERE position = ? AND digest = ?"
        self._db.execute(query, (_POST.dump_json(post).decode(), pending.position, digest))

    def mark_done(self, pending: PendingPost, digest: str) -> None:
        """It stays due if it has changed while it was on its way."""
        query = "UPDATE slack_posts SET record = NULL WHERE position = ? AND digest = ?"
        self._db.execute(query, (pending.position, digest))

    # What came in

    def add_event(self, event: IncomingEvent) -> bool:
        """Whether it is new."""
        row = (event.id, event.at, _EVENT.dump_json(event).decode())
        insert = "INSERT OR IGNORE INTO slack_heard (id, at, record) VALUES (?, ?, ?)"
        return self._db.execute(insert, row).rowcount == 1

    def unhandled(self) -> list[IncomingEvent]:
        return self._select(_EVENT.validate_json, "slack_heard", "WHERE record IS NOT NULL ORDER BY at, id")

    def mark_handled(self, event: IncomingEvent) -> None:
        self._db.execute("UPDATE slack_heard SET record = NULL WHERE id = ?", (event.id,))

    def reset_after_restore(self, backed_up_at: float, now: float) -> None:
        """After a restore. What people wrote until now may have been acted on, so none of it is taken again."""
        self._db.execute("UPDATE slack_heard SET record = NULL")
        for link in self.links():
            since = min(link.restored_from or backed_up_at, backed_up_at)
            self.update(link.id, heard_until=max(link.heard_until, f"{now:.6f}", key=float), restored_from=since)
            self.mark_possibly_sent(link.id, since)

    def prune_events(self, before: float) -> None:
        self._db.execute("DELETE FROM slack_heard WHERE record IS NULL AND at < ?", (before,))

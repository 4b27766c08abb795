"""Following one opencode through its server.

Its events only say when to look: what is told comes from a snapshot. So a lost connection or a daemon that was
away needs no path of its own, and an event that a release renames costs lag and not truth.
"""

import asyncio
import contextlib
import json
import logging
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from roost import waiting
from roost.agents import json_fields
from roost.agents.base import Link
from roost.agents.opencode import asks, screen
from roost.agents.opencode.api_client import Missing, Server, path
from roost.agents.opencode.arguments import PASSWORD_FILE
from roost.agents.opencode.prompts import Prompter
from roost.agents.opencode.snapshot_diff import Snapshot, Story
from roost.agents.protocol_agent import evidence_of
from roost.core import styled_text
from roost.core.facts import Ask
from roost.core.requests import Answer
from roost.core.signals import Evidence, Json
from roost.errors import RoostError
from roost.system.clock import clock

log = logging.getLogger(__name__)
# A request made while it starts is never answered, and until it has drawn itself it shows nothing that is sent.
# A screen that roost does not know may be a new release's, but a blank one is only a slow start.
DRAWN_WITHIN, BLANK_AT_MOST = 25.0, 100.0
FIRST_LOOK_WITHIN = 2.0
RETRY_AFTER = 1.0
ANSWER_SHOWS_WITHIN = 2.0
# Events come in bursts.
SHORTEST_GAP = 0.03
UNSURE_GAP = 0.5
LONGEST_GAP = 10.0
NAMESAKES_COMPARED = 20
_IDLE_TALK = ("server.heartbeat", "message.part.delta", "session.diff", "session.updated")
_STATUSES = ("busy", "retry", "idle")
_DEAF = {"problem": "opencode's event stream is out, so roost asks it twice a second"}
Emit = Callable[[Sequence[Evidence]], None]


class Follower(Link):
    def __init__(self, memory: Json) -> None:
        files = Path(memory["files"])
        self._launched_at = files.joinpath(PASSWORD_FILE).stat().st_mtime
        self._server = Server(memory["port"], files.joinpath(PASSWORD_FILE).read_text())
        self._prompter = Prompter(self._server, memory["mode"])
        self._file = files / "story.json"
        self._story = Story(self._launched_at, memory["conversation"])
        with contextlib.suppress(OSError, ValueError):
            self._story = TypeAdapter(Story).validate_json(self._file.read_bytes())
        self._story.status = {}  # so that it is said again
        self._sessions: dict[str, Json] = {}
        self._stirred: set[str] = set()
        self._errors: dict[str, tuple[float, Json]] = {}
        self._notes: list[Json] = []
        self._swept: frozenset[str] = frozenset()
        self._text = ""  # the screen at the latest look
        self._view = screen.View()
        self._matched_title = ""
        self._hears: bool | None = None  # until its event stream has either spoken or failed
        self._problem: str | None = None
        self._painted, self._drawn, self._woken = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._folder: str | None = None  # the one that the server is asked about
        self._moved = asyncio.Event()
        self._in_use = asyncio.Condition()  # notified after each snapshot

    async def run(self, emit: Emit) -> None:
        launched_at = clock.from_stamp(self._launched_at)
        try:
            for sign, limit in ((self._painted, BLANK_AT_MOST), (self._drawn, DRAWN_WITHIN)):
                await waiting.at_most(max(FIRST_LOOK_WITHIN, launched_at + limit - clock.now()), sign.wait())
            async with asyncio.TaskGroup() as group:
                group.create_task(self._listen())
                await self._follow(emit)
        finally:
            self._prompter.close()
            await self._server.close()

    def sees(self, capture: Evidence, title: str) -> None:
        text = json_fields.text(capture.data, "text") or ""
        self._text, view = text, screen.view(text, title, self._view)
        if view != self._view:
            self._view = view
            self._woken.set()
        if not self._painted.is_set() and styled_text.plain(text).strip():
            self._painted.set()
        if view.is_drawn:
            self._drawn.set()

    async def submit(self, text: str, is_command: bool) -> None:
        async with self._in_use:
            await self._match_title(check_namesakes=True)
            await self._follow_folder()
            is_left = self._view.is_start and self._story.was_shown
            if is_command and (refusal := await self._prompter.refusal(text)):
                self._note({"record": "command", "text": refusal})
                return
            if is_left or self._story.conversation is None or (is_command and text.split()[0] == "/new"):
                self._story.follow(await self._prompter.begin())
            assert self._story.conversation
            await self._prompter.send(self._story.conversation, self._view.mode, text, is_command, self._note)

    async def interrupt(self) -> None:
        async with self._sweeping():
            for session in await self._busy():
                await self._server.post(path("session", session, "abort"), {})
            # An abort leaves their prompts on the screen, where they block the composer.
            for ask in await self._pending():
                with contextlib.suppress(Missing):
                    await self._server.post(*asks.dismissal(ask))

    async def answer(self, ask: Ask, answer: Answer) -> bool:
        try:
            # A rejection rejects the other open requests too, and `always` allows those that it covers.
            async with self._sweeping() if answer.verb in ("deny", "always") else contextlib.nullcontext():
                await self._server.post(*asks.reply(ask, answer))
        except Missing:
            if any(pending.get("id") == ask.channel for pending in await self._pending()):
                raise  # it is the route that is gone
            return False
        # Whoever answered goes on to wait for the turn, and must not find it still needing input.
        self._woken.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_SHOWS_WITHIN), self._in_use:
                await self._in_use.wait_for(lambda: ask.channel not in self._story.asks)
        return True

    @contextlib.asynccontextmanager
    async def _sweeping(self) -> AsyncIterator[None]:
        """The asks that close meanwhile were not answered in the terminal. No snapshot is taken until that is noted."""
        async with self._in_use:
            before = {json_fields.text(ask, "id") or "" for ask in await self._pending()}
            yield
            with contextlib.suppress(RoostError):  # what was done stands, even if this cannot be learnt
                self._swept = frozenset(before - {json_fields.text(ask, "id") for ask in await self._pending()})

    def _note(self, record: Json) -> None:
        self._notes.append(record)
        self._woken.set()

    async def _listen(self) -> None:
        while True:
            self._moved.clear()
            async with asyncio.TaskGroup() as group:
                listening = group.create_task(self._listen_here())
                await self._moved.wait()
                listening.cancel()

    async def _listen_here(self) -> None:
        while True:
            with contextlib.suppress(RoostError):
                async for event in self._server.events():
                    self._hear(True)
                    self._heed(event)
            self._hear(False)
            await asyncio.sleep(RETRY_AFTER)

    def _hear(self, hears: bool) -> None:
        before, self._hears = self._hears, hears
        if hears and before is False:
            self._note({"record": "mended"})
        elif not hears and before is not False:
            self._note(_DEAF)

    def _heed(self, event: Json) -> None:
        details = json_fields.table(event, "properties")
        is_progress = "part" in details and json_fields.table(details, "part").get("type") not in ("text", "compaction")
        has_moved = json_fields.text(json_fields.table(details, "info"), "directory") not in (None, self._folder)
        if (event.get("type") in _IDLE_TALK and not has_moved) or is_progress:
            return
        if session := json_fields.text(details, "sessionID"):
            self._stirred.add(session)
            if event.get("type") == "session.error":
                self._errors[session] = (time.time(), json_fields.table(details, "error"))
        self._woken.set()

    async def _follow(self, emit: Emit) -> None:
        while True:
            self._woken.clear()
            try:
                async with self._in_use:
                    await self._tell_or_complain(emit)
                    self._in_use.notify_all()
            except sqlite3.Error:  # a full disk must not end the link, and nothing was marked as told
                log.exception("cannot store what opencode did")
                await asyncio.sleep(RETRY_AFTER)
                continue
            is_unsure = self._problem or not self._hears or (self._story.turn and self._story.turn.idle_since)
            await asyncio.sleep(RETRY_AFTER if self._problem else SHORTEST_GAP)
            await waiting.at_most(UNSURE_GAP if is_unsure else LONGEST_GAP, self._woken.wait())

    async def _tell_or_complain(self, emit: Emit) -> None:
        try:
            await self._tell(emit)
            self._problem = None
        except RoostError as error:
            if error.message != self._problem:
                emit([evidence_of({"record": "status", "problem": error.message}, clock.now())])
                self._problem, self._story.status = error.message, {}

    async def _tell(self, emit: Emit) -> None:
        left = self._story.conversation
        await self._match_title()
        await self._follow_folder()
        stirred, self._stirred = self._stirred, set()
        try:
            snapshot = await self._snapshot({*stirred, *filter(None, (left, self._story.conversation))})
            story = deepcopy(self._story)
            told = story.tell(snapshot)
        except RoostError:
            self._stirred |= stirred
            raise
        if not self._story.status or (self._story.is_deferring and not story.is_deferring):
            self._matched_title = ""  # a backlog follows its own prompts, and the person may have moved on since
        story.was_shown = story.was_shown or (story.conversation is not None and self._view.is_conversation)
        told += [(time.time(), note) for note in self._notes]
        if told:
            if self._hears is False and told[-1][1] != _DEAF:
                told.append((time.time(), _DEAF))  # again, since any other record clears it
            emit([evidence_of(record, clock.from_stamp(at)) for at, record in told])
        # Saved after it is committed: a crash in between repeats records, which the fold passes over.
        if told or story.was_shown != self._story.was_shown:
            with contextlib.suppress(OSError):
                self._file.with_suffix(".new").write_text(json.dumps(asdict(story)))
                self._file.with_suffix(".new").replace(self._file)
        self._story, self._notes = story, []

    async def _follow_folder(self) -> None:
        """Between turns, /move takes the conversation to another folder, and a switch can lead to one elsewhere."""
        story = self._story
        self._folder = self._folder or await self._folder_of("/path")
        if story.conversation and story.turn is None:
            story.folder = await self._folder_of(path("session", story.conversation)) or story.folder
        story.folder = story.folder or self._folder
        if story.folder and story.folder != self._folder:
            self._server.turn_to(story.folder)
            self._folder = story.folder
            self._moved.set()

    async def _folder_of(self, route: str) -> str | None:
        with contextlib.suppress(Missing):
            return json_fields.text(await self._server.table(route), "directory")
        return None

    async def _snapshot(self, stirred: set[str]) -> Snapshot:
        at, errors = time.time(), dict(self._errors)
        busy, pending = await self._busy(), await self._pending()
        asking = {session for ask in pending if (session := json_fields.text(ask, "sessionID"))}
        subagents, messages = {}, {}
        for id in {*stirred, *busy, *asking, *self._story.unfinished}:
            try:
                if id not in self._sessions:
                    self._sessions[id] = await self._server.table(path("session", id))
            except Missing:
                if id in busy:
                    raise
                continue  # deleted
            if self._sessions[id].get("parentID"):
                subagents[id] = self._sessions[id]
                continue
            try:
                messages[id] = await self._server.messages(id, self._story.since(id))
            except Missing:
                del self._sessions[id]  # deleted, unless it is the route that is gone
                if id in busy:
                    raise
        return Snapshot(at, busy, subagents, pending, messages, errors, self._swept)

    async def _busy(self) -> set[str]:
        statuses = await self._server.table("/session/status")
        kinds = {id: json_fields.text(json_fields.table(statuses, id), "type") for id in statuses}
        if any(kind not in _STATUSES for kind in kinds.values()):
            raise RoostError("not_taken", "opencode gave a status that roost does not know")
        return {id for id, kind in kinds.items() if kind != "idle"}

    async def _pending(self) -> list[Json]:
        return [*await self._server.tables("/permission"), *await self._server.tables("/question")]

    async def _match_title(self, *, check_namesakes: bool = False) -> None:
        """The terminal's title tells of a switch to another conversation, unless that has the same title."""
        title, current = self._view.title, self._story.conversation
        is_new = title != self._matched_title
        if title and (is_new or check_namesakes):
            listed = await self._server.tables("/session", roots="true", search=title)
            named = [id for s in listed if (id := json_fields.text(s, "id")) and screen.is_titled(s, title)]
            # An old title that the current conversation lacks is only late, as just after /new.
            if named and (is_new or current in named):
                self._story.follow(await self._shown_of(named))
        self._matched_title = title

    async def _shown_of(self, namesakes: list[str]) -> str:
        """Where the screen does not tell, it is the current one, or else the latest."""
        likely = sorted(namesakes, key=lambda id: id != self._story.conversation)[:NAMESAKES_COMPARED]
        for id in likely if len(likely) > 1 else ():
            if screen.shows_end_of(self._text, await self._server.messages(id, time.time())):
                return id
        return likely[0]

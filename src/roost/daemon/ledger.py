"""The one gate through which a session changes: step, commit, then tell whoever waits."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar, TypeVarTuple

from roost import agents, waiting
from roost.core import events, recovery
from roost.core.events import Event
from roost.core.session import Session
from roost.core.signals import Evidence, Report, Source, Tick
from roost.core.status import status
from roost.core.step import Change, Step, step
from roost.core.teams import steering, verbs
from roost.core.teams.team import Team
from roost.daemon import evidence
from roost.store import erasing, pruning
from roost.store.damage import StoreError, is_corruption
from roost.store.database import Database
from roost.store.hosts import HostRecords
from roost.store.journal import Journal
from roost.store.launch_backup import LaunchRecord, LaunchRecords
from roost.store.sessions import Records
from roost.store.slack import SlackRecords
from roost.store.tables import Row
from roost.store.teams import TeamRecords
from roost.system.clock import clock

log = logging.getLogger(__name__)
T = TypeVar("T")
Ts = TypeVarTuple("Ts")
Write = Callable[[], None]


class Ledger:
    def __init__(
        self,
        database: Database,
        beside: LaunchRecords,
        react: Callable[[Step], None],
        react_to_team: Callable[[Team | None, Team], None],
        on_corruption: Callable[[], None],
    ) -> None:
        self.beside, self._on_corruption = beside, on_corruption
        self.problem: StoreError | None = None  # why transactions fail
        self.behind: set[str] = set()  # the sessions whose latest step could not be stored
        self._db, self._react, self._react_to_team = database, react, react_to_team
        self.records, self.journal = Records(database), Journal(database)
        self.sessions = {session.spec.id: session for session in self.records.sessions()}
        self.team_records = TeamRecords(database)
        self.host_records, self.slack_records = HostRecords(database), SlackRecords(database)
        self.teams = {team.id: team for team in self.team_records.unclosed()}
        self._probes: dict[str | None, set[Callable[[], None]]] = {}

    def put(self, session: Session, also: Write | None = None) -> None:
        """Add a session, or change what no signal is about."""
        before = self.sessions.get(session.spec.id)
        with self.transaction():
            self.records.save(before, session)
            if before is None or before.facts.launch != session.facts.launch:
                was, now = status(before.facts).state if before else None, status(session.facts)
                event = Event(time.time(), "state", was, now.state, now.reason, now.rule)
                self.journal.forget_evidence(session.spec.id)
                self.journal.add_events(session.spec.name, [event])
            if also:
                also()
        self.sessions[session.spec.id] = session
        _after_commit(self._record_beside, session)
        self.wake(session.spec.id)

    def place(self, id: str, pane: str, pid: int) -> Session:
        """Note where a launch runs. tmux can be asked again, so a full disk need not leave the agent unobserved."""
        before = self.sessions[id]
        placed = replace(before, terminal=replace(before.terminal, pane=pane, pid=pid))
        if placed != before:
            self.sessions[id] = placed
            with contextlib.suppress(StoreError):
                self.put(placed)
        return placed

    def prune_some(self, surplus: pruning.Surplus) -> bool:
        with self.transaction(durable=False):
            return pruning.delete_some(self._db, surplus)

    def erase(self, rows: Sequence[Row]) -> None:
        with self.transaction(durable=False):
            erasing.erase(self._db, rows)

    def advance(
        self,
        id: str,
        heard: Sequence[Evidence],
        tick: Tick,
        now: float,
        change: Change | None = None,
        also: Sequence[Write] = (),
    ) -> Step:
        """Take a step. Its evidence, facts and events commit together with `also`, or none of them does.

        If it raises, nothing was committed.
        """
        before = self.sessions[id]
        if was_outdated := before.facts.outdated:
            before = replace(before, facts=replace(before.facts, outdated=False))
        reports = [
            *evidence.reports(agents.of(before.spec.agent, before.spec.description), heard),
            Report(now, Source.ROOST, tick),
        ]
        taken = step(before, reports, now, change, team := self.team_of(id))
        after = taken.session
        timeless = replace(after.facts, now=before.facts.now)
        changed = replace(after, facts=timeless) != before
        if not heard and (timeless != before.facts or status(after.facts) != status(before.facts)):
            heard = [evidence.tick(now)]
        changed_team = taken.team if taken.team != team else None
        if heard or also or changed or changed_team or taken.events:
            is_durable = bool(changed_team or taken.alerts) or recovery.has_new_commitment(before, after)
            try:
                with self.transaction(durable=is_durable):
                    self.records.save(before, after)
                    self.journal.add_evidence(id, now, heard)
                    self.journal.add_events(after.spec.name, [replace(e, at=clock.to_wall(e.at)) for e in taken.events])
                    self._write_team(changed_team)
                    for write in also:
                        write()
            except StoreError:
                self.behind.add(id)
                if status(after.facts) != status(before.facts):
                    self.sessions[id] = replace(before, facts=replace(before.facts, outdated=True))
                    self.wake(id)
                raise
        self.behind.discard(id)
        self.sessions[id] = after
        _after_commit(self._record_beside, after)
        self._keep_team(changed_team)
        _after_commit(self._react, taken)
        if changed or changed_team or taken.events or was_outdated:
            self.wake(id)
        return taken

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Every write of a running daemon goes in one of these. A failure rolls it back and raises `StoreError`.

        If `durable` is false, the commit does not wait for the disk. Transactions do not nest, or span an `await`.
        """
        changes_before = self._db.total_changes
        try:
            with self._db if durable else self._db.unsynced():
                yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # a bug, which no room will mend
        except sqlite3.Error as error:
            if self.problem is None:
                log.error("cannot write to the database: %s", error)
            self.problem = StoreError(error)
            if self.problem.is_corruption:
                self._on_corruption()
            raise self.problem from None
        # A small write can succeed on a disk that is too full for a session's step, and an empty one always does.
        if not self.behind and self._db.total_changes != changes_before:
            self.problem = None

    def damage_behind(self, error: Exception) -> StoreError | None:
        """If a read has failed because the database is damaged, this stops the daemon as a failed write would."""
        if not (isinstance(error, sqlite3.Error) and is_corruption(error)):
            return None
        log.error("cannot read the database: %s", error)
        self._on_corruption()
        return StoreError(error)

    def _record_beside(self, session: Session) -> None:
        known = self.beside.by_launch.get(session.facts.launch)
        # Once it has exited its files are not read again, and a resume needs all that was learnt from them.
        memory = known.memory if known and not session.facts.exit else self.records.memory(session.spec.id)
        self.beside.keep(LaunchRecord(recovery.essence(session), memory))

    def team_of(self, session: str) -> Team | None:
        return next((team for team in self.teams.values() if session in [m.id for m in team.members]), None)

    def put_team(self, team: Team, also: Write | None = None) -> None:
        with self.transaction():
            self._write_team(team)
            if also:
                also()
        self._keep_team(team)
        self.wake(team.coordinator.id)

    def _write_team(self, team: Team | None) -> None:
        if team:
            self.team_records.save(self.teams.get(team.id), team)
            for name, event in events.of_team(self.teams.get(team.id), team, time.time()):
                self.journal.add_events(name, [event])

    def _keep_team(self, team: Team | None) -> None:
        if team:
            before = self.teams.get(team.id)
            self.teams[team.id] = steering.forget_ended(team)
            if team.state == "closed":
                del self.teams[team.id]
            _after_commit(self._react_to_team, before, team)

    def attach_screen(self, message: str, screen: str) -> None:
        with contextlib.suppress(StoreError), self.transaction(durable=False):
            self.records.add_screen(message, screen)

    def remove(self, id: str) -> None:
        session = self.sessions[id]
        event = Event(time.time(), "removed", status(session.facts).state, "removed", None, "the session was removed")
        team = (team := self.team_of(id)) and verbs.without(team, id, clock.now())
        self.beside.forget(id)  # first, or a crash would bring the session back
        with self.transaction():
            self._write_team(team)
            self.journal.forget_evidence(id)
            self.records.delete(id)
            self.journal.add_events(session.spec.name, [event])
        del self.sessions[id]
        self.behind.discard(id)
        self._keep_team(team)
        self.wake(id)

    async def until(self, probe: Callable[[], T | None], id: str | None = None) -> T:
        """The probe's first result. It runs within each change to that session, or to any, so misses none."""
        found: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def attempt() -> None:
            try:
                if not found.done() and (result := probe()):
                    found.set_result(result)
            except Exception as error:
                found.set_exception(error)

        with self._probing(id, attempt):
            attempt()
            return await found

    async def within(self, seconds: float, probe: Callable[[], T | None], id: str | None = None) -> T | None:
        # In a starved daemon, the change and the end of the time can come in the same turn of the loop.
        return await waiting.at_most(seconds, self.until(probe, id)) or probe()

    @contextlib.contextmanager
    def watching(self) -> Iterator[asyncio.Event]:
        """A flag that each change to any session sets, and that its holder clears. It begins set."""
        changed = asyncio.Event()
        changed.set()
        with self._probing(None, changed.set):
            yield changed

    @contextlib.contextmanager
    def _probing(self, id: str | None, probe: Callable[[], None]) -> Iterator[None]:
        self._probes.setdefault(id, set()).add(probe)
        try:
            yield
        finally:
            self._probes[id].discard(probe)
            if not self._probes[id]:
                del self._probes[id]

    def wake(self, id: str | None = None) -> None:
        """Run the probes that wait for any change and, if the change is to a session, those that wait for it."""
        for attempt in [*(self._probes.get(id, ()) if id else ()), *self._probes.get(None, ())]:
            attempt()


def _after_commit(reaction: Callable[[*Ts], None], *args: *Ts) -> None:
    """A failure is only logged. The caller would take it for a failed commit, and repeat or refuse what was done."""
    try:
        reaction(*args)
    except Exception:
        log.exception("a change was stored, but what follows from it failed")

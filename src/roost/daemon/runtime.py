"""The running daemon: which launches are live, and what follows from each committed step."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from roost.core import recovery
from roost.core.feature import Effect, Record, RecordKey
from roost.core.session import Session
from roost.core.signals import ApprovalDropped, Did, Exited, OwnSignal, Source, Watched
from roost.core.status import VERDICT_LASTS
from roost.core.step import Change, RecordStep, Step
from roost.daemon import cleanup, evidence, launching
from roost.daemon.backups import Backups
from roost.daemon.effects import EffectRunner
from roost.daemon.git_access import GitAccess
from roost.daemon.hosts import Hosts
from roost.daemon.in_flight import UnderWay
from roost.daemon.ledger import Ledger, Update, Write
from roost.daemon.live_session import Live
from roost.daemon.observer import Observer
from roost.daemon.plugin import Plugin, features_of
from roost.daemon.screen_watcher import Rota
from roost.daemon.services import Services
from roost.home import Home
from roost.settings import SettingsFile
from roost.store import damage
from roost.store.damage import StoreError
from roost.store.database import Database
from roost.store.launch_backup import LaunchRecords
from roost.system.clock import clock
from roost.system.file_watcher import FileWatcher
from roost.system.tmux import Tmux, TmuxError

log = logging.getLogger(__name__)
T = TypeVar("T")
SWEEP_INTERVAL = 1.0
# File events can be lost, so resting sessions are read in full anyway: one in a sweep, and none more often than this.
SAFETY_INTERVAL = 30.0


def restless(observers: Mapping[str, Observer], now: float) -> set[str]:
    """The sessions that a sweep must read. Finding them is all that a daemon does while its agents rest."""
    ids = {id for id, observer in observers.items() if not observer.is_at_rest()}
    stalest = min(observers, key=lambda id: observers[id].collected_at, default=None)
    if stalest and now - observers[stalest].collected_at > SAFETY_INTERVAL:
        ids.add(stalest)
    return ids


class Runtime:
    def __init__(self, home: Home, settings: SettingsFile, database: Database, plugins: Sequence[Plugin]) -> None:
        self.plugins = plugins
        self.stopping = asyncio.Event()
        self.closing = contextlib.AsyncExitStack()
        self.found_corruption = False
        self.ledger = Ledger(database, LaunchRecords(home.launches), features_of(plugins))
        self.ledger.on_records, self.ledger.on_corruption = self._after_record_steps, self._give_up
        clock.resume(home.clock, *recovery.last_reading(self.ledger.sessions.values()))
        self.services = Services(home, settings, self.ledger, Tmux(home), FileWatcher())
        self.backups = Backups(home.database, database, self.ledger.world.features, on_damage=self._give_up)
        self.hosts = Hosts(self.services)
        self.live: dict[str, Live] = {}  # by session id
        self.git = GitAccess()
        self.reserved: set[str] = set()  # the names of sessions that are being made or removed
        self.arranging_worktrees = asyncio.Lock()
        self.started_at = time.time()
        self.under_way = UnderWay()
        self.hears_spool = False
        handlers = {kind: partial(handler, self) for plugin in plugins for kind, handler in plugin.effects.items()}
        self._effects = EffectRunner(self.services, handlers, self._take_result)
        self._rota = Rota()
        self._by_launch: dict[str, Live] = {}
        self._deadlines: dict[RecordKey, asyncio.TimerHandle] = {}  # of records, and of sessions with no observer
        self._unstepped: set[str] = set()  # sessions that have not stepped since a record that watches them changed
        self._shared: dict[object, Any] = {}

    async def start(self) -> None:
        """Re-adopt every session, so that the first answer is already true."""
        os.makedirs(self.services.home.spool, mode=0o700, exist_ok=True)
        self.hears_spool = self.services.watcher.listen(self.services.home.spool, self._on_spool_file)
        self.services.keep_running(self.backups.run)
        self.services.spawn(cleanup.discard(self.services, cleanup.strays(self.services)))
        for plugin in self.plugins:
            if plugin.on_start:
                plugin.on_start(self)
        await asyncio.gather(*(self._adopt(id) for id, s in self.ledger.sessions.items() if not s.facts.exit))
        for id in self.ledger.sessions.keys() - self.live.keys():
            self._step(id)  # its records may want effects, such as an alert that is still unsent
        self._wake_records(slept=0.0)
        self.services.keep_running(self._sweep)
        await self.hosts.start()
        for record in self.ledger.world.records():
            if not record.sessions:
                self._step_record(record)

    async def close(self) -> None:
        for live in self.live.values():
            live.close()
        for task in self.services.tasks:
            task.cancel()
        for timer in self._deadlines.values():
            timer.cancel()
        await asyncio.gather(*self.services.tasks, return_exceptions=True)
        await self.closing.aclose()
        self.services.watcher.close()

    def service(self, kind: Callable[["Runtime"], T]) -> T:
        """This daemon's one instance of a feature's class, such as a client of an outside service."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return cast(T, self._shared[kind])

    def observe(self, id: str, pane: str, pid: int) -> Live:
        session = self.ledger.place(id, pane, pid)
        self._set_deadline(("session", id), None, self._step, id)
        live = self.live[id] = self._by_launch[session.facts.launch] = Live(
            self.services, session, self._rota, self._after_exit
        )
        return live

    def tell(
        self,
        id: str,
        *signals: OwnSignal,
        change: Change | None = None,
        records: Sequence[Record[Any]] = (),
        also: Sequence[Write] = (),
    ) -> Session:
        """Step a session, live or not, with what a caller did. All of that commits together."""
        now, update = clock.now(), Update(change, records, also)
        heard = [evidence.own(signal, now) for signal in signals]
        if live := self.live.get(id):
            live.observer.collect(heard, update)
        else:
            self._keep_deadline(self.ledger.advance(id, heard, self.services.tick(), now, update))
        return self.ledger.sessions[id]

    def put(self, record: Record[Any], *also: Write) -> None:
        """Add or change a record. Its sessions step at once, so no prompt that it has withdrawn can still be typed."""
        if first := next((id for id in record.sessions if id in self.ledger.sessions), None):
            self.tell(first, records=[record], also=also)
        else:
            self.ledger.put_record(record, *also)
        self._step_unstepped()

    def _give_up(self) -> None:
        self.found_corruption = True
        damage.mark_corrupt(self.services.home.database)
        self.stopping.set()

    def _after_record_steps(self, steps: Sequence[RecordStep], session: str | None) -> None:
        """Run the effects that the records now want, keep their deadlines, and let their other sessions catch up."""
        for each in steps:
            record = each.record
            self._effects.reconcile(record.key, each.effects)
            self._set_deadline(record.key, each.deadline, self._step_record, record)
            if each.has_changed:
                watched_before = () if each.before is None else record.feature.watches(record.id, each.before)
                self._unstepped |= {*watched_before, *record.sessions}
        self._unstepped.discard(session or "")
        if self._unstepped:
            asyncio.get_running_loop().call_soon(self._step_unstepped)

    def _take_result(self, key: RecordKey, effect: Effect, result: object) -> None:
        feature = next(each for each in self.ledger.world.features if each.kind == key[0])
        state = feature.on_result(self.ledger.world.of(feature)[key[1]], effect, result, clock.now())
        self.put(Record(feature, key[1], state))

    def _wake_records(self, slept: float) -> None:
        for record in self.ledger.world.records():
            latest = self.ledger.world.of(record.feature).get(record.id)
            if latest is not None and (state := record.feature.on_wake(latest, slept, clock.now())) is not latest:
                with contextlib.suppress(StoreError):
                    self.put(replace(record, state=state))

    def _step_record(self, record: Record[Any]) -> None:
        try:
            self.ledger.put_record(replace(record, state=self.ledger.world.of(record.feature)[record.id]))
        except StoreError:
            self._set_deadline(record.key, clock.now() + SWEEP_INTERVAL, self._step_record, record)

    def _step_unstepped(self) -> None:
        for id in list(self._unstepped):
            self._unstepped.discard(id)
            self._step(id)

    def _step(self, id: str) -> None:
        """Step a session on nobody's behalf. If that cannot be stored, the sweep tries again."""
        if id in self.ledger.sessions:
            with contextlib.suppress(StoreError):
                self.tell(id)

    def _after_exit(self, taken: Step) -> None:
        del self.live[taken.session.spec.id], self._by_launch[taken.session.facts.launch]
        self._keep_deadline(taken)

    def _keep_deadline(self, taken: Step) -> None:
        """A session that has exited has no observer to do this."""
        id = taken.session.spec.id
        self._set_deadline(("session", id), taken.deadline if taken.session.facts.exit else None, self._step, id)

    def _set_deadline(self, key: RecordKey, at: float | None, step: Callable[[T], None], subject: T) -> None:
        if timer := self._deadlines.pop(key, None):
            timer.cancel()
        if at is not None:
            self._deadlines[key] = asyncio.get_running_loop().call_later(at - clock.now(), step, subject)

    async def _adopt(self, id: str) -> None:
        if not (place := await self._locate(id)):
            if not self.ledger.sessions[id].facts.exit:
                asyncio.get_running_loop().call_later(SWEEP_INTERVAL, lambda: self.services.spawn(self._adopt(id)))
            return
        live = self.observe(id, *place)
        await live.observer.catch_up()
        # Whoever waited for such an ask was cut off with the last daemon.
        for ask in live.observer.session.facts.open_asks:
            if ask.source is Source.ROOST:
                live.observer.notice([evidence.own(ApprovalDropped(ask.id), clock.now())])
        if id in self.live and live.observer.session.facts.stopping:  # it may have died before it sent the signal
            self.services.spawn(launching.stop(self.services, id))
        if id in self.live:
            await live.eyes.look()

    async def _locate(self, id: str) -> tuple[str, int] | None:
        """Its pane and process. Only tmux knows them if the last daemon died while it launched this one."""
        session = self.ledger.sessions[id]
        if session.terminal.pane and session.terminal.pid:
            return session.terminal.pane, session.terminal.pid
        try:
            return await self.services.tmux.find(session.facts.launch)
        except TmuxError as error:
            now, tick = clock.now(), self.services.tick()
            if error.is_gone:
                launching.withdraw(self.services, session.facts.launch)
            # It has never been seen, so there is no last verdict to keep.
            heard = evidence.own(Exited(None), now) if error.is_gone else evidence.unseen(error, now - VERDICT_LASTS)
            with contextlib.suppress(StoreError):
                self._keep_deadline(self.ledger.advance(id, [heard], tick, now))
            return None

    def _on_spool_file(self, name: str) -> None:
        launch, _, kind = name.partition(".")
        if name == "viewers":
            self.services.spawn(self._count_viewers())
        elif live := self._by_launch.get(launch):
            self._heed(live, kind)

    def _heed(self, live: Live, kind: str) -> None:
        if kind == "output":
            if live.observer.spool.has_output():
                live.eyes.on_output()
        elif kind == "attached":
            if live.observer.spool.take_attached():
                live.observer.notice([evidence.own(Did("read"), clock.now())])
        elif kind == "exit" or kind.endswith(".hook"):
            live.observer.soon()

    async def _count_viewers(self) -> None:
        with contextlib.suppress(TmuxError):
            attached = await self.services.tmux.attached()
            for id, session in list(self.ledger.sessions.items()):
                if session.facts.watched != (session.facts.launch in attached):
                    self.tell(id, Watched(not session.facts.watched))

    async def _sweep(self) -> None:
        tick = self.services.tick()
        while True:
            await asyncio.sleep(SWEEP_INTERVAL)
            before, tick = tick, self.services.tick()
            if tick.wall_offset > before.wall_offset:
                self._wake_records(slept=tick.wall_offset - before.wall_offset)
            observers = {id: live.observer for id, live in self.live.items()}
            due = restless(observers, clock.now()) if self.hears_spool and tick == before else observers
            for id in {*due, *self.ledger.behind}:
                try:
                    self._sweep_one(id)
                except Exception:
                    log.exception("cannot observe session %s", id)
                await asyncio.sleep(0)  # news of one session does not wait for the sweep of all

    def _sweep_one(self, id: str) -> None:
        if id in self.ledger.behind:
            self._step(id)
        elif live := self.live.get(id):
            live.eyes.sweep(clock.now())
            live.observer.notice()
            if not self.hears_spool:
                self._heed(live, "output")

"""The running daemon: which launches are live, and what follows from each committed step."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from roost.alerts import Notifier
from roost.core import alerts, automation, recovery
from roost.core.conditions import Result, Run
from roost.core.pulls.tracking import PullsChange
from roost.core.session import Session
from roost.core.signals import ApprovalDropped, Did, Exited, OwnSignal, Source, Watched
from roost.core.status import VERDICT_LASTS
from roost.core.step import Change, Step
from roost.core.teams import prompts
from roost.core.teams.team import Team
from roost.daemon import cleanup, evidence, launching
from roost.daemon.alert_sender import AlertSender
from roost.daemon.backups import Backups
from roost.daemon.checks import Checker
from roost.daemon.git_access import GitAccess
from roost.daemon.hosts import Hosts
from roost.daemon.in_flight import UnderWay
from roost.daemon.keyboard import Keyboard
from roost.daemon.ledger import Ledger, Write
from roost.daemon.observer import Observer
from roost.daemon.pulls import PullObserver
from roost.daemon.screen_watcher import Eyes, Rota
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
SWEEP_INTERVAL = 1.0
# File events can be lost, so resting sessions are read in full anyway: one in a sweep, and none more often than this.
SAFETY_INTERVAL = 30.0


@dataclass(frozen=True)
class Live:
    observer: Observer
    eyes: Eyes
    keyboard: Keyboard

    def close(self) -> None:
        self.observer.close()
        self.eyes.close()
        self.keyboard.close()


def restless(observers: Mapping[str, Observer], now: float) -> set[str]:
    """The sessions that a sweep must read. Finding them is all that a daemon does while its agents rest."""
    ids = {id for id, observer in observers.items() if not observer.is_at_rest()}
    stalest = min(observers, key=lambda id: observers[id].collected_at, default=None)
    if stalest and now - observers[stalest].collected_at > SAFETY_INTERVAL:
        ids.add(stalest)
    return ids


class Runtime:
    def __init__(self, home: Home, settings: SettingsFile, database: Database) -> None:
        self.stopping = asyncio.Event()
        self.found_corruption = False
        beside = LaunchRecords(home.launches)
        self.ledger = Ledger(database, beside, self._react, self._react_to_team, on_corruption=self._give_up)
        clock.resume(home.clock, *recovery.last_reading(self.ledger.sessions.values()))
        self.services = Services(home, settings, self.ledger, Tmux(home), FileWatcher())
        self.notifier = Notifier()
        self.backups = Backups(home.database, database, on_damage=self._give_up)
        self._alerts = AlertSender(self.services, self.notifier)
        self.hosts = Hosts(self.services, self._alerts)
        self.live: dict[str, Live] = {}  # by session id
        self.git = GitAccess()
        self.pulls = PullObserver(self.services, self.git, self.track)
        self.checker = Checker(self.services, self._take_result)
        self.reserved: set[str] = set()  # the names of sessions that are being made or removed
        self.arranging_worktrees = asyncio.Lock()
        self.started_at = time.time()
        self.under_way = UnderWay()
        self.hears_spool = False
        self._rota = Rota()
        self._by_launch: dict[str, Live] = {}
        self._after_exit: dict[str, asyncio.TimerHandle] = {}
        self._stirred: set[str] = set()  # members who have not stepped since their team changed

    async def start(self) -> None:
        """Re-adopt every session, so that the first answer is already true."""
        os.makedirs(self.services.home.spool, mode=0o700, exist_ok=True)
        self.hears_spool = self.services.watcher.listen(self.services.home.spool, self._on_spool_file)
        self.services.keep_running(self.backups.run)
        self.services.spawn(cleanup.discard(self.services, cleanup.strays(self.services)))
        await asyncio.gather(*(self._adopt(id) for id, s in self.ledger.sessions.items() if not s.facts.exit))
        for id in self.ledger.sessions.keys() - self.live.keys():
            self._step(id)  # an alert about one that has exited may be unsent
        self.services.keep_running(self._sweep)
        self.pulls.start()
        await self.hosts.start()

    async def close(self) -> None:
        for live in self.live.values():
            live.close()
        for task in self.services.tasks:
            task.cancel()
        await asyncio.gather(*self.services.tasks, return_exceptions=True)
        await self.pulls.github.close()
        self.services.watcher.close()

    def _give_up(self) -> None:
        self.found_corruption = True
        damage.suspect(self.services.home.database)
        self.stopping.set()

    def observe(self, id: str, pane: str, pid: int) -> Live:
        session = self.ledger.place(id, pane, pid)
        observer = Observer(self.services, session, on_news=lambda: eyes.on_news())
        eyes = Eyes(self.services, observer, self._rota)
        live = Live(observer, eyes, Keyboard(self.services, observer, eyes))
        self.live[id] = self._by_launch[session.facts.launch] = live
        return live

    def tell(self, id: str, *signals: OwnSignal, change: Change | None = None, also: Sequence[Write] = ()) -> Session:
        """Apply what a caller did to a session, live or not."""
        now = clock.now()
        heard = [evidence.own(signal, now) for signal in signals]
        if live := self.live.get(id):
            live.observer.collect(heard, change, also)
        else:
            self.ledger.advance(id, heard, self.services.tick(), now, change, also)
        return self.ledger.sessions[id]

    def track(self, id: str, change: PullsChange) -> None:
        self.tell(id, change=lambda session: replace(session, pulls=change(session.pulls)))

    def put_team(self, team: Team, also: Write | None = None) -> None:
        """Its members step before anything else runs, so no prompt that the change withdrew can still be typed."""
        self.ledger.put_team(team, also)
        self._step_members()

    def _take_result(self, id: str, run: Run, result: Result) -> None:
        team = self.ledger.team_of(id)
        if team and (task := team.task_of(id)) and task.id == run.subject:
            self.put_team(team.put(replace(task, result=result)))
        elif id in self.ledger.sessions:
            self.tell(id, change=lambda session: automation.with_result(session, run.subject, result))

    def _react_to_team(self, before: Team | None, team: Team) -> None:
        if not self._stirred:
            asyncio.get_running_loop().call_soon(self._step_members)
        self._stirred |= {member.id for each in (before or team, team) for member in each.members}

    def _step_members(self) -> None:
        stirred, self._stirred = self._stirred, set()
        for id in stirred:
            self._step(id)

    def _step(self, id: str) -> None:
        """With nobody to tell if that cannot be stored. The sweep then tries again."""
        if id in self.ledger.sessions:
            with contextlib.suppress(StoreError):
                self.tell(id)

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
                self.ledger.advance(id, [heard], tick, now)
            return None

    def _react(self, taken: Step) -> None:
        session, id = taken.session, taken.session.spec.id
        live = self.live.get(id)
        self.pulls.consider(session)
        self.checker.consider(session)
        for alert, unsent in taken.sending:
            self._alerts.send(session.spec.name, alert, unsent, partial(self._note_alert, id, alert.key))
        for event in taken.events:
            if event.kind == "ask" and event.state != "open" and event.subject:
                self._alerts.withdraw(event.subject)
            if event.kind == "message" and event.state == "uncertain" and event.subject and live:
                self.ledger.attach_screen(event.subject, live.eyes.text)
        if live and session.facts.exit:
            del self.live[id], self._by_launch[session.facts.launch]
            live.close()
            live.observer.spool.clear()
        elif live:
            live.observer.spool.write_role(prompts.role(taken.team, id) if taken.team else None)
            live.keyboard.do_chores()
        if timer := self._after_exit.pop(id, None):
            timer.cancel()
        if session.facts.exit and taken.deadline:  # it has no observer to keep its deadlines
            self._after_exit[id] = asyncio.get_running_loop().call_later(taken.deadline - clock.now(), self._step, id)

    def _note_alert(self, id: str, key: str, fared: Mapping[str, bool]) -> None:
        if id in self.ledger.sessions:
            self.tell(id, change=lambda now: replace(now, unsent=alerts.after_try(now.unsent, key, fared, clock.now())))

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
                self.pulls.refresh_neglected(slept=tick.wall_offset - before.wall_offset)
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

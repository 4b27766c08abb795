"""The running daemon: which launches are live, and what follows from each committed step."""

import asyncio
import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from roost.alerts import Notifier
from roost.core import automation
from roost.core.conditions import Result, Run
from roost.core.pulls.tracking import PullsChange
from roost.core.session import Session
from roost.core.signals import ApprovalDropped, Did, Exited, OwnSignal, Source, Tick, Watched
from roost.core.step import Change, Step
from roost.core.teams import prompts
from roost.core.teams.team import Team
from roost.daemon import evidence
from roost.daemon.checks import Checker
from roost.daemon.eyes import Eyes
from roost.daemon.hosts import Hosts
from roost.daemon.keyboard import Keyboard
from roost.daemon.ledger import Ledger, Write
from roost.daemon.observer import Observer
from roost.daemon.pulls import PullObserver
from roost.daemon.services import Services
from roost.home import Home
from roost.settings import SettingsFile
from roost.system.tmux import Tmux, TmuxError
from roost.system.watching import Watcher

log = logging.getLogger(__name__)
SWEEP_INTERVAL = 1.0


@dataclass(frozen=True)
class Live:
    observer: Observer
    eyes: Eyes
    keyboard: Keyboard

    def close(self) -> None:
        self.observer.close()
        self.eyes.close()
        self.keyboard.close()


class Runtime:
    def __init__(self, home: Home, settings: SettingsFile, database: sqlite3.Connection) -> None:
        self.ledger = Ledger(database, self._react, self._react_to_team)
        self.services = Services(home, settings, self.ledger, Tmux(home), Watcher())
        self.notifier = Notifier()
        self.hosts = Hosts(self.services, database, self.notifier)
        self.live: dict[str, Live] = {}  # by session id
        self.pulls = PullObserver(self.services, self.track)
        self.checker = Checker(self.services, self._take_result)
        self.reserved: set[str] = set()  # the names of sessions that are being made or removed
        self.arranging_worktrees = asyncio.Lock()
        self.started_at = time.time()
        self.stopping = asyncio.Event()
        self.hears_spool = False
        self._by_launch: dict[str, Live] = {}
        self._stirred: set[str] = set()  # members who have not stepped since their team changed

    async def start(self) -> None:
        """Re-adopt every session, so that the first answer is already true."""
        os.makedirs(self.services.home.spool, mode=0o700, exist_ok=True)
        self.hears_spool = self.services.watcher.listen(self.services.home.spool, self._on_spool_file)
        await asyncio.gather(*(self._adopt(s) for s in list(self.ledger.sessions.values()) if not s.facts.exit))
        self.services.spawn(self._sweep())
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

    def observe(self, id: str, pane: str, pid: int) -> Live:
        session = self.ledger.sessions[id]
        self.ledger.put(session := replace(session, terminal=replace(session.terminal, pane=pane, pid=pid)))
        observer = Observer(self.services, session, on_news=lambda: eyes.on_news())
        eyes = Eyes(self.services, observer)
        live = Live(observer, eyes, Keyboard(self.services, observer, eyes))
        self.live[id] = self._by_launch[session.facts.launch] = live
        return live

    def tell(self, id: str, *signals: OwnSignal, change: Change | None = None, also: Sequence[Write] = ()) -> Session:
        """Apply what a caller did to a session, live or not."""
        now = time.time()
        heard = [evidence.own(signal, now) for signal in signals]
        if live := self.live.get(id):
            live.observer.collect(heard, change, also)
        else:
            self.ledger.advance(id, heard, Tick(self.services.settings.current.background_limit), now, change, also)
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
        for id in stirred & self.ledger.sessions.keys():
            self.tell(id)

    async def _adopt(self, session: Session) -> None:
        id, pane, pid = session.spec.id, session.terminal.pane, session.terminal.pid
        try:
            if pane is None or pid is None:  # the last daemon died while it launched this one
                pane, pid = await self.services.tmux.find(session.facts.launch)
        except TmuxError:
            self.tell(id, Exited(None))
            return
        live = self.observe(id, pane, pid)
        await live.observer.catch_up()
        # Whoever waited for such an ask was cut off with the last daemon.
        for ask in live.observer.session.facts.open_asks:
            if ask.source is Source.ROOST:
                self.tell(id, ApprovalDropped(ask.id))
        if id in self.live:
            await live.eyes.look()

    def _react(self, taken: Step) -> None:
        session, id = taken.session, taken.session.spec.id
        live = self.live.get(id)
        self.pulls.consider(session)
        self.checker.consider(session)
        for alert in taken.alerts:
            self.services.spawn(self.notifier.send(self.services.settings.refresh().alerts, session.spec.name, alert))
        for event in taken.events:
            if event.kind == "ask" and event.state != "open" and event.subject:
                self.services.spawn(self.notifier.withdraw(event.subject))
            if event.kind == "message" and event.state == "uncertain" and event.subject and live:
                self.ledger.attach_screen(event.subject, live.eyes.text)
        if live and session.facts.exit:
            del self.live[id], self._by_launch[session.facts.launch]
            live.close()
            live.observer.spool.clear()
        elif live:
            live.observer.spool.keep_role(prompts.role(taken.team, id) if taken.team else None)
            live.keyboard.do_chores()
        if session.facts.exit and taken.deadline:  # an alert about the exit is not due yet
            loop = asyncio.get_running_loop()
            loop.call_later(taken.deadline - time.time(), lambda: id in self.ledger.sessions and self.tell(id))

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
                self.tell(live.observer.session.spec.id, Did("read"))
        elif kind == "exit" or kind.endswith(".hook"):
            live.observer.soon()

    async def _count_viewers(self) -> None:
        with contextlib.suppress(TmuxError):
            attached = await self.services.tmux.attached()
            for id, session in list(self.ledger.sessions.items()):
                if session.facts.watched != (session.facts.launch in attached):
                    self.tell(id, Watched(not session.facts.watched))

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_INTERVAL)
            for live in list(self.live.values()):
                try:
                    if self.hears_spool:
                        live.observer.sweep(time.time())
                    else:
                        live.observer.collect()
                        self._heed(live, "output")
                except Exception:
                    log.exception("cannot observe %s", live.observer.session.spec.name)

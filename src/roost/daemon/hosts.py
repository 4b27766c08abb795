"""Following other machines. Each host's daemon stays the authority: here are only its latest word and its events."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from roost import views, waiting
from roost.capacity import HOSTS_SHARE, Capacity
from roost.core.alerts import Alert, Unsent, after_try
from roost.core.events import Event
from roost.core.hosts import Host, Known
from roost.core.pulls.readiness import NEEDS_WORK
from roost.core.timing import Backoff
from roost.daemon.alert_sender import AlertSender
from roost.daemon.services import Services
from roost.errors import RoostError, bug
from roost.hosts import ssh
from roost.store.damage import StoreError
from roost.system.clock import clock

if TYPE_CHECKING:
    from roost.hosts.wire import Wire

log = logging.getLogger(__name__)
T = TypeVar("T")
RECONNECTS = Backoff(first=0.25, longest=15.0)
# The first answer after a start should be true, but must not wait for a host that is off.
FIRST_CONTACT_WITHIN = 3.0
CONTACT_STORED_EVERY = 60.0
UNREACHABLE = "unreachable"


class Hosts:
    def __init__(self, services: Services, alerts: AlertSender) -> None:
        self.services, self.alerts = services, alerts
        self._records = services.ledger.host_records
        self.remotes: dict[str, Remote] = {}
        self.env = dict(os.environ)
        self.capacity = Capacity(HOSTS_SHARE)

    async def start(self) -> None:
        ssh.remove_sockets(self.services.home.path)
        self.remotes = {host.name: Remote(self, host) for host in self._records.hosts()}
        await self.services.ledger.within(FIRST_CONTACT_WITHIN, lambda: all(r.is_tried for r in self.remotes.values()))

    def offer(self, env: Mapping[str, str] | None) -> None:
        """The SSH agent of the shell that started the daemon may have gone since."""
        self.env |= {name: env[name] for name in ("SSH_AUTH_SOCK", "PATH") if env and name in env}
        for remote in self.remotes.values():
            remote.hurried.set()

    def drop_deleted_tunnels(self) -> None:
        """Without its socket a link still brings updates, but takes no request. Once dropped, it is opened again."""
        for remote in self.remotes.values():
            if remote.wire and not os.path.exists(remote.wire.tunnel.socket):
                remote.wire.tunnel.drop("its socket here was deleted")
                remote.hurried.set()

    async def add(self, host: Host) -> "Remote":
        """One that cannot be joined now is not kept."""
        remote = self.remotes[host.name] = Remote(self, host)
        await self.services.ledger.until(lambda: remote.is_tried)
        if remote.wire is None:
            self.remove(remote)
            raise remote.problem or RoostError("unknown_host", f"{host.name} was removed meanwhile")
        return remote

    def remove(self, remote: "Remote") -> None:
        with self.services.ledger.transaction():
            self._records.delete(remote.host.name)
            for name in remote.names:
                gone = Event(time.time(), "removed", None, "removed", None, "its host was removed")
                self.services.ledger.journal.add_events(name, [gone])
        remote.task.cancel()
        remote.wire, remote.is_tried = None, True
        self.remotes.pop(remote.host.name, None)
        self.services.ledger.wake()

    def commit(self, host: Host, events: Sequence[tuple[str, Event]]) -> None:
        """The events and the host's place in them go together, so none is copied twice."""
        is_new = self.remotes[host.name].host.event is None  # any later commit only copies what the host has
        with self.services.ledger.transaction(durable=is_new):
            self._records.save(host)
            for name, event in events:
                self.services.ledger.journal.add_events(name, [event])


class Remote:
    def __init__(self, hosts: Hosts, host: Host) -> None:
        self._hosts, self._services, self.host = hosts, hosts.services, host
        self.wire: Wire | None = None  # while the link is up
        self.problem: RoostError | None = None
        self.is_tried = False
        self.contact_at, self.home = host.contact_at, ""
        self.version: str | None = None
        self.sessions: dict[str, views.Session] = {}  # as last heard
        self.asks: dict[str, views.Ask] = {}
        self.hurried = asyncio.Event()
        self.task = hosts.services.spawn(self._run())

    @property
    def names(self) -> list[str]:
        return [f"{self.host.name}/{known.name}" for known in self.host.sessions]

    async def _run(self) -> None:
        failures = 1
        while True:
            self.hurried.clear()
            began = time.monotonic()
            try:
                await self._follow()
            except RoostError as problem:
                self._lose(problem)
            except Exception as error:  # or its sessions would be shown as last heard for ever
                if self.problem is None:
                    log.exception("cannot follow %s", self.host.name)
                self._lose(bug(error))
            failures = 1 if time.monotonic() - began > RECONNECTS.longest else failures + 1
            await waiting.at_most(RECONNECTS.delay(failures), self.hurried.wait())

    async def _follow(self) -> None:
        from roost.hosts.wire import Wire

        home = self._services.home.path
        async with ssh.Tunnel(self.host, home, self._hosts.env) as tunnel:
            if (tunnel.daemon.get("pid"), tunnel.daemon["home"]) == (os.getpid(), home):
                raise RoostError("bad_host", f"{self.host.destination} is this very roost", "Name another machine.")
            wire = Wire(self.host, tunnel)
            self.version = wire.version
            async with contextlib.aclosing(wire), contextlib.aclosing(wire.updates(self.host.event)) as updates:
                async for update in updates:
                    self._take(update, wire)

    def _take(self, update: views.Update, wire: "Wire") -> None:
        name, now = self.host.name, time.time()
        sessions = _merged(self.sessions, {view["name"]: view for view in update["sessions"]}, update["names"])
        asks = _merged(self.asks, {ask["id"]: ask for ask in update["asks"]}, update["ask_ids"])
        heard = [event for event in update["events"] if event["kind"] not in ("task", "team")]
        events = [(event["session"], _event(event)) for event in heard]
        if self.host.is_lost or self.host.event is None:
            events += [(key, _regained(view, self.host, now)) for key, view in sessions.items()]
        host = replace(self.host, event=update["event_id"], is_lost=False, sessions=_known(sessions.values()))
        host = _with_alerts(host, heard, sessions)
        if host != self.host or abs(now - host.contact_at) > CONTACT_STORED_EVERY:
            host = replace(host, contact_at=now)
            self._hosts.commit(host, events)
        is_news = self.wire is None or host != self.host or (sessions, asks) != (self.sessions, self.asks)
        if self.problem:
            log.info("%s is back", name)
        self.host, self.sessions, self.asks, self.home = host, sessions, asks, update["home"]
        self.wire, self.problem, self.is_tried, self.contact_at = wire, None, True, now
        for event in heard:
            if event["kind"] == "ask" and event["state"] != "open" and event["subject"]:
                self._hosts.alerts.withdraw(event["subject"])
        self._send_alerts()
        if is_news:
            self._services.ledger.wake()

    def _send_alerts(self) -> None:
        """The host sends an update at least every few seconds, which is often enough for a retry."""
        events = {str(event["id"]): event for event in self.host.alerts}
        for unsent in (each for each in self.host.unsent if each.retry_at <= clock.now()):
            event = events[unsent.key]
            alert = Alert(unsent.key, event["state"], event["reason"] or "", event["cause"], 0, event["subject"])
            self._hosts.alerts.send(event["session"], alert, unsent, partial(self._note_try, unsent.key))

    def _note_try(self, key: str, fared: Mapping[str, bool]) -> None:
        if self._hosts.remotes.get(self.host.name) is self:
            host = replace(self.host, unsent=after_try(self.host.unsent, key, fared, clock.now()))
            self._hosts.commit(host, [])
            self.host = host

    def _lose(self, problem: RoostError) -> None:
        if self.problem is None:
            log.warning("%s", problem.message)
        self.wire, self.problem, self.is_tried = None, problem, True
        if self.host.event is not None and not self.host.is_lost:
            was = {name: view["state"] for name, view in self.sessions.items()}
            events = [
                (n, Event(time.time(), "state", was.get(n), "unknown", UNREACHABLE, problem.message))
                for n in self.names
            ]
            host = replace(self.host, is_lost=True, contact_at=self.contact_at)
            with contextlib.suppress(StoreError):
                self._hosts.commit(host, events)
                self.host = host
        self._services.ledger.wake()


def _merged(earlier: dict[str, T], changed: dict[str, T], present: Sequence[str]) -> dict[str, T]:
    """The latest of each that is still present, in the host's order."""
    latest = earlier | changed
    return {key: latest[key] for key in present if key in latest}


def _with_alerts(host: Host, heard: Sequence[views.Event], sessions: Mapping[str, views.Session]) -> Host:
    """Add the new alerts, and drop those that are no longer true, as one from while the link was down may be."""
    new = [event for event in heard if event["kind"] == "alert"]
    unsent = (*host.unsent, *(Unsent(str(event["id"]), clock.now()) for event in new))
    events = {str(event["id"]): event for event in (*cast(Sequence[views.Event], host.alerts), *new)}
    true = {key for key, e in events.items() if e["session"] in sessions and _is_still_true(e, sessions[e["session"]])}
    unsent = tuple(each for each in unsent if each.key in true)
    return replace(host, unsent=unsent, alerts=tuple(dict(events[each.key]) for each in unsent))


def _known(sessions: Iterable[views.Session]) -> tuple[Known, ...]:
    """By name, so that a change of order is nothing to store."""
    known = (Known(v["name"].partition("/")[2], v["agent"], v["folder"], v["created_at"]) for v in sessions)
    return tuple(sorted(known, key=lambda each: each.name))


def _is_still_true(alert: views.Event, session: views.Session) -> bool:
    if alert["subject"]:
        return alert["subject"] in session["asks"]
    pulls, goal = [pull["status"] for pull in session["pull_requests"]], session["goal"]
    match alert["state"]:
        case "ready":
            return "ready" in pulls
        case "stuck":
            return any(status in NEEDS_WORK for status in pulls)
        case "goal_done" | "goal_paused":
            return goal is not None and f"goal_{goal['state']}" == alert["state"]
        case "held":
            return session["hold"] is not None
    return session["since"] <= alert["at"] and not (alert["state"] == "settled" and session["seen"])


def _event(of: views.Event) -> Event:
    status = None if of["status"] == of["state"] else of["status"]
    return Event(of["at"], of["kind"], of["previous"], of["state"], of["reason"], of["cause"], of["subject"], status)


def _regained(view: views.Session, host: Host, now: float) -> Event:
    previous, cause = "unknown" if host.is_lost else None, f"{host.name} is connected"
    return Event(now, "state", previous, view["state"], view["reason"], cause, status=view["status"])

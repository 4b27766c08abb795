"""Following other machines. Each host's daemon stays the authority: here are only its latest word and its events."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from roost import views, waiting
from roost.capacity import HOSTS_SHARE, Capacity
from roost.core.events import Event
from roost.core.hosts import Host, Known
from roost.core.timing import Backoff
from roost.daemon.services import Services
from roost.errors import RoostError, bug
from roost.hosts import ssh
from roost.store.damage import StoreError

if TYPE_CHECKING:
    from roost.hosts.wire import Wire

log = logging.getLogger(__name__)
T = TypeVar("T")
RECONNECTS = Backoff(first=0.25, longest=15.0)
# The first answer after a start should be true, but must not wait for a host that is off.
FIRST_CONTACT_WITHIN = 3.0
CONTACT_STORED_EVERY = 60.0
UNREACHABLE = "unreachable"
# It is given a host's name, its new events and all its sessions, or None for those while it cannot be reached.
Listener = Callable[[str, Sequence[views.Event], Mapping[str, views.Session] | None], None]


class Hosts:
    def __init__(self, services: Services) -> None:
        self.services, self._records = services, services.ledger.host_records
        self.listeners: list[Listener] = []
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
        self.announce(remote.host.name, [], {})
        remote.wire, remote.is_tried = None, True
        self.remotes.pop(remote.host.name, None)
        self.services.ledger.wake()

    def announce(self, host: str, events: Sequence[views.Event], sessions: Mapping[str, views.Session] | None) -> None:
        for listener in self.listeners:
            listener(host, events, sessions)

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
        self._hosts.announce(name, heard, sessions)
        if host != self.host or abs(now - host.contact_at) > CONTACT_STORED_EVERY:
            host = replace(host, contact_at=now)
            self._hosts.commit(host, events)
        is_news = self.wire is None or host != self.host or (sessions, asks) != (self.sessions, self.asks)
        if self.problem:
            log.info("%s is back", name)
        self.host, self.sessions, self.asks, self.home = host, sessions, asks, update["home"]
        self.wire, self.problem, self.is_tried, self.contact_at = wire, None, True, now
        if is_news:
            self._services.ledger.wake()

    def _lose(self, problem: RoostError) -> None:
        if self.problem is None:
            log.warning("%s", problem.message)
        self.wire, self.problem, self.is_tried = None, problem, True
        with contextlib.suppress(StoreError):
            self._hosts.announce(self.host.name, [], None)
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


def _known(sessions: Iterable[views.Session]) -> tuple[Known, ...]:
    """By name, so that a change of order is nothing to store."""
    known = (Known(v["name"].partition("/")[2], v["agent"], v["folder"], v["created_at"]) for v in sessions)
    return tuple(sorted(known, key=lambda each: each.name))


def _event(of: views.Event) -> Event:
    status = None if of["status"] == of["state"] else of["status"]
    return Event(of["at"], of["kind"], of["previous"], of["state"], of["reason"], of["cause"], of["subject"], status)


def _regained(view: views.Session, host: Host, now: float) -> Event:
    previous, cause = "unknown" if host.is_lost else None, f"{host.name} is connected"
    return Event(now, "state", previous, view["state"], view["reason"], cause, status=view["status"])

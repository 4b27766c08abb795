"""The one observer of every session's pull requests. Looks that are due together share their requests."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Sequence

from roost import agents
from roost.core.pulls import feedback, polling, tracking
from roost.core.pulls.checkouts import Checkout
from roost.core.pulls.tracking import Look, Policy, PullsChange
from roost.core.session import Session
from roost.daemon.services import Services
from roost.errors import RoostError
from roost.github.access import Access
from roost.system import checkouts
from roost.system.git import Git

log = logging.getLogger(__name__)
CHECKOUTS_AT_ONCE = 4


class PullObserver:
    def __init__(self, services: Services, track: Callable[[str, PullsChange], None]) -> None:
        self._services, self._track = services, track
        self._access = Access(os.environ)
        self._looking: set[str] = set()
        self._wanted: set[str] = set()
        self._news = asyncio.Event()
        self._reading = asyncio.Semaphore(CHECKOUTS_AT_ONCE)

    @property
    def github(self) -> Access:
        self._access.api_url = self._services.settings.refresh().github.api_url
        return self._access

    def start(self) -> None:
        now = time.time()
        for id, session in list(self._services.ledger.sessions.items()):
            if polling.is_neglected(session.pulls, now):
                self._track(id, lambda known: tracking.outdated(known, now))
        self._services.spawn(self._run())

    def consider(self, session: Session) -> None:
        if session.pulls.is_outdated and session.spec.id not in self._looking:
            self._news.set()

    def want(self, id: str) -> None:
        self._wanted.add(id)
        self._news.set()

    async def refresh(self, id: str) -> None:
        """Return after a look that began no earlier than now."""
        ledger, asked_at = self._services.ledger, time.time()
        self.want(id)
        await ledger.until(lambda: id not in ledger.sessions or ledger.sessions[id].pulls.looked_at >= asked_at, id)

    async def _run(self) -> None:
        while True:
            self._news.clear()
            now, sessions = time.time(), self._services.ledger.sessions
            self._wanted &= sessions.keys()
            times = {id: self._due(session) for id, session in sessions.items() if id not in self._looking}
            if due := [id for id, at in times.items() if at is not None and at <= now]:
                self._looking.update(due)
                self._services.spawn(self._round([sessions[id] for id in due], self._wanted & set(due), now))
                self._wanted -= set(due)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min((at - now for at in times.values() if at and at > now), default=None)):
                    await self._news.wait()

    def _due(self, session: Session) -> float | None:
        exited_at = session.since if session.facts.exit else None
        return 0.0 if session.spec.id in self._wanted else polling.next_look(session.pulls, exited_at)

    async def _round(self, sessions: Sequence[Session], wanted: set[str], at: float) -> None:
        """Every checkout is read before GitHub is asked about any, so that the questions arrive together."""
        found = await asyncio.gather(*map(self._checkout, sessions))
        pairs = zip(sessions, found, strict=True)
        await asyncio.gather(*(self._look(each, checkout, each.spec.id in wanted, at) for each, checkout in pairs))

    async def _checkout(self, session: Session) -> Checkout | None:
        async with self._reading:
            try:
                return await checkouts.read(Git(session.spec.folder))
            except Exception as error:  # the last one that could be read stands
                log.warning("%s: %s", session.spec.name, error, exc_info=not isinstance(error, RoostError))
                return None

    async def _look(self, session: Session, checkout: Checkout | None, is_wanted: bool, at: float) -> None:
        spec, known, settings = session.spec, session.pulls, self._services.settings.refresh().github
        try:
            follow = settings.follow and "send" in agents.of(spec.agent, spec.description).can
            policy = Policy(settings.poll_seconds, follow, settings.bots)
            checkout = tracking.settled_checkout(known.checkout, checkout)
            searches = is_wanted or checkout != known.checkout or polling.wants_search(known, at)
            look = await self.github.look(spec.id, spec.created_at, Look(at, policy, checkout, searches), known.pulls)
            if spec.id in self._services.ledger.sessions:
                self._track(spec.id, lambda now: feedback.without_fixed(tracking.observed(now, look), spec.created_at))
        except Exception:
            log.exception("cannot look at the pull requests of %s", spec.name)
            await asyncio.sleep(settings.poll_seconds)  # it is still due
        finally:
            self._looking.discard(spec.id)
            self._news.set()

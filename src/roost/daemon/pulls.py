"""The one observer of every session's pull requests. Looks that are due together share their requests."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from roost import agents, waiting
from roost.core.pulls import feedback, polling, tracking
from roost.core.pulls.checkouts import Checkout
from roost.core.pulls.tracking import Look, Policy, PullsChange
from roost.core.session import Session
from roost.daemon.git_access import GitAccess
from roost.daemon.services import Services
from roost.errors import RoostError, bug
from roost.github.client import GitHubClient
from roost.store.damage import StoreError
from roost.system import checkouts
from roost.system.clock import clock

log = logging.getLogger(__name__)
CHECKOUTS_AT_ONCE = 4


@dataclass(frozen=True)
class _Failure:
    """A look that raised, and so left no trace in its session's facts."""

    began_at: float
    retry_at: float
    error: RoostError


class PullObserver:
    def __init__(self, services: Services, git: GitAccess, track: Callable[[str, PullsChange], None]) -> None:
        self._services, self._git, self._track = services, git, track
        self._access = GitHubClient(os.environ)
        self._due_at: dict[str, float] = {}  # by session id, as of its latest step
        self._looking: set[str] = set()
        self._wanted: set[str] = set()
        self._failures: dict[str, _Failure] = {}  # of each session's latest look
        self._news = asyncio.Event()
        self._reading = asyncio.Semaphore(CHECKOUTS_AT_ONCE)

    @property
    def github(self) -> GitHubClient:
        self._access.api_url = self._services.settings.refresh().github.api_url
        return self._access

    def start(self) -> None:
        for session in self._services.ledger.sessions.values():
            self.consider(session)
        self.refresh_neglected()
        self._services.keep_running(self._run)

    def refresh_neglected(self, slept: float = 0.0) -> None:
        """GitHub goes on while no daemon runs, and while the machine sleeps."""
        now = clock.now()
        for id, session in list(self._services.ledger.sessions.items()):
            if polling.is_neglected(session.pulls, now + slept):
                with contextlib.suppress(StoreError):  # its next look comes within a minute anyway
                    self._track(id, lambda known: tracking.outdated(known, now))

    def consider(self, session: Session) -> None:
        """Note when its next look is due."""
        id, exited_at = session.spec.id, session.since if session.facts.exit else None
        at = polling.next_look(session.pulls, exited_at)
        if at is None:
            self._due_at.pop(id, None)
        elif at != self._due_at.get(id):
            self._due_at[id] = at
            self._news.set()

    def want(self, id: str) -> None:
        self._wanted.add(id)
        self._news.set()

    async def refresh(self, id: str) -> None:
        """Return after a look that began no earlier than now. If that look raises, so does this."""
        ledger, asked_at = self._services.ledger, clock.now()

        def has_looked() -> bool:
            if (failure := self._failures.get(id)) and failure.began_at >= asked_at:
                raise failure.error
            return id not in ledger.sessions or ledger.sessions[id].pulls.looked_at >= asked_at

        self.want(id)
        await ledger.until(has_looked, id)

    async def _run(self) -> None:
        while True:
            self._news.clear()
            now, sessions = clock.now(), self._services.ledger.sessions
            self._wanted &= sessions.keys()
            self._failures = {id: failure for id, failure in self._failures.items() if id in sessions}
            self._due_at = {id: at for id, at in self._due_at.items() if id in sessions}
            due_at = self._due_at | {id: failure.retry_at for id, failure in self._failures.items()}
            due = ({id for id, at in due_at.items() if at <= now} | self._wanted) - self._looking
            if due:
                self._services.spawn(self._round([sessions[id] for id in sorted(due)], self._wanted & due, now))
                self._looking |= due
                self._wanted -= due
            next_due_in = min((at - now for at in due_at.values() if at > now), default=None)
            await waiting.at_most(next_due_in, self._news.wait())

    async def _round(self, sessions: Sequence[Session], wanted: set[str], at: float) -> None:
        """Every checkout is read before GitHub is asked about any, so that the questions arrive together."""
        found = await asyncio.gather(*map(self._checkout, sessions))
        pairs = zip(sessions, found, strict=True)
        await asyncio.gather(*(self._look(each, checkout, each.spec.id in wanted, at) for each, checkout in pairs))

    async def _checkout(self, session: Session) -> Checkout | None:
        async with self._reading:
            try:
                return await checkouts.read(self._git.at(session, session.folder))
            except Exception as error:  # the last one that could be read stands
                log.warning("%s: %s", session.spec.name, error, exc_info=not isinstance(error, RoostError))
                return None

    async def _look(self, session: Session, checkout: Checkout | None, is_wanted: bool, at: float) -> None:
        spec, known, settings = session.spec, session.pulls, self._services.settings.refresh().github
        try:
            follow = settings.follow and "send" in agents.of(spec.agent, spec.description).capabilities
            policy = Policy(settings.poll_seconds, follow, settings.bots)
            checkout = tracking.settled_checkout(known.checkout, checkout)
            searches = is_wanted or checkout != known.checkout or polling.wants_search(known, at)
            look = await self.github.look(spec.id, spec.created_at, Look(at, policy, checkout, searches), known.pulls)
            # A look at a folder that the agent has left meanwhile is of no use, and the next is due at once.
            if (latest := self._services.ledger.sessions.get(spec.id)) and latest.folder == session.folder:
                self._track(spec.id, lambda now: feedback.without_fixed(tracking.observed(now, look), spec.created_at))
            self._failures.pop(spec.id, None)
        except Exception as raised:
            error = raised if isinstance(raised, RoostError) else bug(raised)
            if spec.id not in self._failures:
                log.error("cannot look at the pull requests of %s: %s", spec.name, error, exc_info=error is not raised)
            self._failures[spec.id] = _Failure(at, clock.now() + settings.poll_seconds, error)
            self._services.ledger.wake(spec.id)
        finally:
            self._looking.discard(spec.id)
            self._news.set()

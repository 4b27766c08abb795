"""Runs the checks that goals and tasks wait for, and ends those that nothing waits for any more."""

import asyncio
import logging
from collections.abc import Callable

import psutil

from roost.core import automation
from roost.core.conditions import Result, Run
from roost.core.session import Session
from roost.daemon import launching
from roost.daemon.services import Services
from roost.system import checks
from roost.system.clock import clock
from roost.system.tmux import TmuxError

log = logging.getLogger(__name__)
Deliver = Callable[[str, Run, Result], None]


class Checker:
    def __init__(self, services: Services, deliver: Deliver) -> None:
        self._services, self._deliver = services, deliver
        self._running: dict[tuple[str, Run], asyncio.Task[object]] = {}  # by session and run

    def consider(self, session: Session) -> None:
        """A check is ended when a turn begins, and is run again after that turn."""
        id = session.spec.id
        due = {(id, run) for run in automation.due_checks(session, self._services.ledger.team_of(id))}
        for key in [key for key in self._running if key[0] == id and key not in due]:
            self._running.pop(key).cancel()
        for key in due - self._running.keys():
            self._running[key] = self._services.spawn(self._run(session, key[1]))

    async def _run(self, session: Session, run: Run) -> None:
        try:
            env = await launching.environment(self._services, session)
            limit = self._services.settings.current.check_limit
            ended = await checks.run(run.command, session.folder, env, limit)
            result = Result(run.turn, clock.now(), ended.status, ended.tail)
        except Exception as error:  # whatever it is, a goal or a release is waiting for a result
            if not isinstance(error, OSError | psutil.Error | TmuxError):
                log.exception("cannot run a check of %s", session.spec.name)
            result = Result(run.turn, clock.now(), None, str(error), began=False)
        del self._running[session.spec.id, run]
        self._deliver(session.spec.id, run, result)

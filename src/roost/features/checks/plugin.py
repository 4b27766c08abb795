"""Runs the checks that goals and tasks wait for."""

import psutil

from roost.daemon import launching
from roost.daemon.plugin import Plugin
from roost.daemon.runtime import Runtime
from roost.errors import BadInput
from roost.features.checks.conditions import CheckResult, RunCheck
from roost.system import checks
from roost.system.clock import clock


async def run_check(runtime: Runtime, record: str, check: RunCheck) -> CheckResult:
    services, session = runtime.services, runtime.ledger.sessions[check.session]
    try:
        env = await launching.environment(services, session)
        ended = await checks.run(check.command, session.folder, env, services.settings.current.check_limit)
    except (OSError, psutil.Error) as error:
        raise BadInput("bad_check", str(error)) from None
    return CheckResult(check.turn, clock.now(), ended.status, ended.tail)


PLUGIN = Plugin(effects={RunCheck: run_check})

"""The agents that roost knows, and trying their rules."""

import asyncio
import os
import re
import shutil
from collections.abc import Mapping
from typing import get_args

from roost import agents, views
from roost.agents.base import Agent, Capability
from roost.core import authority
from roost.core.facts import Facts
from roost.core.fold import fold
from roost.core.signals import Evidence, Report, Source, Tick
from roost.core.status import START_LIMIT, obstacle, status
from roost.daemon import evidence, launching
from roost.operations.context import Context
from roost.system import commands

VERSION_WITHIN = 20.0


async def list_all(ctx: Context, env: Mapping[str, str] | None) -> list[views.Agent]:
    authority.require(ctx.caller, "observe")
    env = launching.without_session(os.environ if env is None else env)
    known, broken = agents.available(ctx.runtime.services.home.agents)
    unusable: list[views.Agent] = [
        {"name": name, "path": None, "version": None, "tested_version": None, "can": [], "problem": error.message}
        for name, error in broken.items()
    ]
    return [*await asyncio.gather(*(_listed(agent, env) for agent in known.values())), *unusable]


async def version(program: str, env: Mapping[str, str]) -> tuple[str | None, str | None]:
    """A program's version, or else what is wrong with it."""
    result = await commands.run([program, "--version"], timeout=VERSION_WITHIN, env=env)
    number = re.search(r"\d+(\.\d+)+", result.output)
    return (number[0], None) if result.ok and number else (None, result.problem or "it printed no version")


async def _listed(agent: Agent, env: Mapping[str, str]) -> views.Agent:
    path = shutil.which(agent.command[0], path=env.get("PATH"))
    # A program that a person described may not know --version, and would then start for real.
    number, problem = await version(path, env) if path and agent.tested_version else (None, None)
    can: list[str] = [capability for capability in get_args(Capability) if capability in agent.can]
    return {
        "name": agent.name,
        "path": path,
        "version": number,
        "tested_version": agent.tested_version,
        "can": can,
        "problem": problem,
    }


def try_rules(ctx: Context, name: str, screen: str, title: str | None) -> views.Verdict:
    """The state of an agent that had shown this, and nothing else, ever since its launch."""
    authority.require(ctx.caller, "observe")
    agent = agents.named(name, ctx.runtime.services.home.agents)
    titled = [Evidence(0, Source.STATUS, {"title": title})] if title is not None and agent.reads_title else []
    reports = evidence.reports(agent, [*titled, Evidence(0.1, Source.SCREEN, {"text": screen})])
    ticks = [Report(at, Source.ROOST, Tick(START_LIMIT * 3)) for at in (START_LIMIT, START_LIMIT * 2)]
    facts, _ = fold(Facts("sample", launched_at=0), [*reports, *ticks])
    now = status(facts)
    return {
        "state": now.state,
        "reason": now.reason,
        "accepts_input": obstacle(facts) is None,
        "title": [repr(report.signal) for report in reports if report.source is Source.STATUS],
        "screen": [repr(report.signal) for report in reports if report.source is Source.SCREEN],
    }

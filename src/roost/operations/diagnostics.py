"""Why roost says what it says, and whether it has what it needs."""

import asyncio
import contextlib
import glob
import os
import shutil
from collections.abc import Mapping
from itertools import chain

from roost import agents, views
from roost.core import authority
from roost.core.facts import Facts
from roost.core.session import Session
from roost.core.signals import Json, Source
from roost.core.status import obstacle, status
from roost.daemon import evidence, launching
from roost.operations import catalogue, key_checks, tmux_checks
from roost.operations.context import Context, Env
from roost.operations.findings import failed, judged, off, passed
from roost.store import backup, damage
from roost.system.clock import clock
from roost.version import VERSION

_SOURCES = (Source.PROCESS, Source.STATUS, Source.HOOK, Source.SCREEN, Source.TRANSCRIPT)
_SILENT = {
    Source.STATUS: "the agent has published no status; the other sources carry on",
    Source.HOOK: "no hook has arrived; the other sources carry on",
    Source.TRANSCRIPT: "the transcript is missing, or tells of no turn; the other sources carry on",
}
# Room for the write-ahead log, and a few of the largest messages.
LOW_DISK = 16 * 1024 * 1024
_REPORT_HINT = "Attach `roost trace NAME` to a bug report."
_POLICY_HINT = "Only an administrator can change that. roost works without them."
_HOOKS_HINT = "The agent's settings or flags turn hooks off. States stay right, but asks are answered by keys."


def explain(ctx: Context, name: str) -> views.Explanation:
    with contextlib.suppress(damage.StoreError):  # which may be the very thing to explain
        ctx.runtime.tell(ctx.session(name, "observe").spec.id)
    keys = key_checks.advice(ctx, ctx.session(name, "observe"))
    session = ctx.session(name, "observe")
    facts, now = session.facts, status(session.facts)
    sources = [_word(session, source) for source in _SOURCES]
    return {
        "name": name,
        "state": now.state,
        "reason": now.reason,
        "rule": now.rule,
        "obstacle": obstacle(facts),
        "keys": keys,
        "sources": sources,
    }


def _word(session: Session, source: Source) -> views.SourceWord:
    facts = session.facts
    rejected = _rejection(facts)
    if source is Source.PROCESS and not facts.exit:  # it has just been probed
        return {"source": source, "said": _of_process(facts), "age": 0.0, "problem": rejected}
    word, agent = facts.words.get(source), agents.of(session.spec.agent, session.spec.description)
    is_due = source in agent.sources or (source in agent.late_sources and facts.last_own_turn is not None)
    is_missed = facts.ready and not word and is_due
    problem = facts.problems.get(source) or (_SILENT.get(source) if is_missed else None)
    if problem and rejected:
        problem = f"{rejected}, so {problem}"
    age = max(0.0, clock.now() - word.at) if word else None
    return {"source": source, "said": word.said if word else None, "age": age, "problem": problem}


def _rejection(facts: Facts) -> str | None:
    unknown = [addition for addition in facts.dropped if addition not in facts.forbidden]
    causes = {"this version of the agent rejected": unknown, "the agent's managed settings forbid": facts.forbidden}
    return " and ".join(f"{cause} roost's {', '.join(what)}" for cause, what in causes.items() if what) or None


def _of_process(facts: Facts) -> str:
    if facts.suspended:
        return "stopped"
    return facts.words[Source.PROCESS].said if facts.stated else "running"


def trace(ctx: Context, name: str, redact: bool) -> list[Json]:
    session = ctx.session(name, "observe")
    limit = ctx.runtime.services.settings.current.background_limit
    shown = [evidence.label(event) for event in ctx.ledger.journal.states(name)]
    return evidence.trace(session, ctx.ledger.journal.evidence(session.spec.id), shown, limit, redact=redact)


def daemon(ctx: Context) -> views.Daemon:
    home, started_at = ctx.runtime.services.home.path, ctx.runtime.started_at
    return {"running": True, "pid": os.getpid(), "version": VERSION, "home": home, "started_at": started_at}


def stop_daemon(ctx: Context) -> views.Daemon:
    authority.require(ctx.caller, "administer")
    asyncio.get_running_loop().call_soon(ctx.runtime.stopping.set)
    return daemon(ctx)


async def doctor(ctx: Context, env: Env) -> list[views.Check]:
    """`env` is the caller's, since that is what an agent would be launched with."""
    authority.require(ctx.caller, "observe")
    env = launching.without_session(os.environ if env is None else env)
    checking_tmux = tmux_checks.checks(ctx.runtime.services.tmux, env)
    of_tmux, git_check, listed = await asyncio.gather(checking_tmux, _git(env), catalogue.list_all(ctx, env))
    of_features = [await plugin.doctor(ctx.runtime, ctx.caller, env) for plugin in ctx.runtime.plugins if plugin.doctor]
    keys = key_checks.checks(ctx, env, [agent["name"] for agent in listed if agent["path"]])
    own = [_settings(ctx), _database(ctx), _backup(ctx), _disk(ctx)]
    checks = [*own, *of_tmux, git_check, *_agents(listed), *keys, _file_events(ctx), *_sources(ctx)]
    return [*checks, *chain(*of_features), *_stray_worktrees(ctx)]


def _stray_worktrees(ctx: Context) -> list[views.Check]:
    """A daemon that is killed while it sets one up leaves it behind."""
    home = os.path.realpath(ctx.runtime.services.home.worktrees)
    used = {
        each.spec.worktree.path if each.spec.worktree else each.spec.folder for each in ctx.ledger.sessions.values()
    }
    strays = sorted(set(glob.glob(os.path.join(glob.escape(home), "*", "*"), include_hidden=True)) - used)
    if not strays or ctx.runtime.reserved:
        return []
    hint = "`git -C FOLDER worktree remove .` removes one that is clean."
    return [failed("worktrees", f"no session has {', '.join(strays)}", hint)]


def _settings(ctx: Context) -> views.Check:
    file = ctx.runtime.services.settings
    file.refresh()
    if file.problem:
        return failed("settings", file.problem.message, file.problem.hint)
    return passed("settings", file.path if os.path.exists(file.path) else f"defaults (no {file.path})")


def _database(ctx: Context) -> views.Check:
    path = ctx.runtime.services.home.database
    if ctx.ledger.behind and (problem := ctx.ledger.problem):
        return failed("database", problem.message, problem.hint)
    if not ctx.runtime.backups.check_file():
        return failed("database", f"{path} has been deleted, emptied or replaced", damage.RESTORE_HINT)
    if asides := damage.quarantined(path):
        losses = " ".join(f"{damage.note_of(aside)} What was found is kept as {aside}." for aside in asides)
        return failed("database", losses, "Once you have seen to that, move or delete what was kept.")
    return passed("database", path)


def _backup(ctx: Context) -> views.Check:
    if problem := ctx.runtime.backups.problem:
        hint = "The last one is kept. Make room on the disk if it is full, then run `roost daemon restart`."
        return failed("backup", f"cannot back up the database: {problem}", hint)
    return passed("backup", backup.path_of(ctx.runtime.services.home.database))


def _disk(ctx: Context) -> views.Check:
    free = shutil.disk_usage(home := ctx.runtime.services.home.path).free
    return judged("disk", free >= LOW_DISK, f"{free >> 20:,} MiB free", f"Make room on the disk of {home}.")


async def _git(env: Mapping[str, str]) -> views.Check:
    program = shutil.which("git", path=env.get("PATH"))
    version, problem = await catalogue.version(program, env) if program else (None, "not on PATH")
    return judged("git", problem is None, version or problem or "", "Install git: agents rely on it.")


def _agents(listed: list[views.Agent]) -> list[views.Check]:
    """Nobody needs every agent, but roost is of no use without one."""
    checks = []
    for agent in listed:
        tested = agent["tested_version"]
        note = f" (roost was tested with {tested})" if tested and tested != agent["version"] else ""
        if agent["problem"]:
            checks.append(failed(agent["name"], agent["problem"], "Mend it, or remove it."))
        elif agent["path"]:
            checks.append(passed(agent["name"], f"{agent['version'] or agent['path']}{note}"))
    default = agents.AGENTS[agents.DEFAULT]
    return checks or [failed(default.name, "no agent is on PATH", f"Install one: {default.install}")]


def _file_events(ctx: Context) -> views.Check:
    hears = ctx.runtime.hears_spool
    hint = "Raise fs.inotify.max_user_instances, then run `roost daemon restart`."
    return judged("file events", hears, "watching" if hears else "cannot watch files, so states lag by a second", hint)


def _sources(ctx: Context) -> list[views.Check]:
    ready = [s for s in ctx.ledger.sessions.values() if s.facts.ready and not s.facts.exit]
    if not ready:
        return [passed("hooks", "no session is running to show whether they arrive")]

    def problems_with(source: Source) -> str:
        return "; ".join(f"{s.spec.name}: {problem}" for s in ready if (problem := _word(s, source)["problem"]))

    def is_policy(source: Source) -> bool:
        """Whether managed settings explain every problem with the source. The person cannot mend those."""
        troubled = [s.facts for s in ready if _word(s, source)["problem"]]
        if source is Source.HOOK:
            return all("hooks" in facts.forbidden for facts in troubled)
        return source is Source.PROCESS and all(each.forbidden and each.forbidden == each.dropped for each in troubled)

    def trouble(source: Source, name: str, problems: str) -> views.Check:
        if is_policy(source):
            return off(name, problems, _POLICY_HINT)
        return failed(name, problems, _HOOKS_HINT if source is Source.HOOK else _REPORT_HINT)

    checks = []
    for source, name in ((Source.HOOK, "hooks"), (Source.STATUS, "statuses"), (Source.SCREEN, "screens")):
        if problems := problems_with(source):
            checks.append(trouble(source, name, problems))
        else:
            checks.append(passed(name, f"arrive from all {len(ready)} running"))
    for source, name in ((Source.PROCESS, "launches"), (Source.TRANSCRIPT, "transcripts")):
        if problems := problems_with(source):
            checks.append(trouble(source, name, problems))
    return checks

"""Starting a session. Whatever goes wrong, nothing is left half made."""

import contextlib
import os
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence

from roost import agents, views
from roost.core import authority, outbox
from roost.core.facts import Facts
from roost.core.session import Session, Spec, Terminal, checked_name, free_name
from roost.core.signals import ApprovalDropped, ApprovalWanted
from roost.core.status import status
from roost.daemon import launching
from roost.errors import RoostError
from roost.operations import messages, presenting
from roost.operations.context import Context, new_id, new_token


async def start(
    ctx: Context,
    *,
    folder: str,
    name: str | None,
    agent: str | None,
    args: Sequence[str],
    env: Mapping[str, str] | None,
    trust: bool,
    prompt: str | None,
) -> views.Session:
    """Launch an agent, and return once it is ready or at a dialog."""
    authority.require(ctx.caller, "start")
    services, adapter = ctx.runtime.services, agents.named(agent or agents.DEFAULT)
    settings, env = services.settings.valid(), os.environ if env is None else env
    _check_words([folder, *args], env)
    folder = _checked_folder(folder)
    if prompt is not None:
        outbox.checked(prompt, is_command=False)
    await services.tmux.require(env.get("PATH"))
    if not (program := shutil.which(adapter.command, path=env.get("PATH", os.defpath))):
        raise RoostError("agent_missing", f"{adapter.command} is not on PATH", f"Install it: {adapter.install}")

    parent = ctx.ledger.sessions.get(ctx.caller.session or "")
    ancestors = (*parent.spec.ancestors, parent.spec.id) if parent else ()
    if parent and args:
        _admit(ctx, name, folder, ancestors)  # lest the person be asked in vain
        await _approve(ctx, parent, f"{shlex.join([adapter.command, *args])}\nin {folder}")
    if parent and parent.spec.agent == adapter.name:
        args = [*adapter.inherited(parent.spec.args), *args]

    now, (token, token_hash) = time.time(), new_token(ctx.runtime)
    spec = Spec(new_id(), _admit(ctx, name, folder, ancestors), adapter.name, folder, tuple(args), now, ancestors)
    facts = Facts(new_id(), now, trusting=trust or settings.trusts(folder))
    session = Session(spec, Terminal(token_hash), facts, since=now)
    await _launch(ctx, session, os.path.abspath(program), env, token)
    if prompt is not None:
        messages.send(ctx, spec.name, prompt)
    return presenting.session(ctx.runtime, await _until_started(ctx, session))


def _check_words(words: Sequence[str], env: Mapping[str, str]) -> None:
    for word in words:
        if "\0" in word or word != word.encode(errors="replace").decode():
            raise RoostError("bad_text", f"{word!a} is not valid UTF-8 text", "Agents cannot work with it.")
    if any(not name or "=" in name or "\0" in name + value for name, value in env.items()):
        raise RoostError("bad_text", "the environment holds a variable that no process can be given")


def _checked_folder(folder: str) -> str:
    if not os.path.isabs(folder):
        raise RoostError("bad_folder", f"{folder!r} is not an absolute path", "The daemon has no current folder.")
    if not os.path.isdir(folder):
        cause = "is not a folder" if os.path.exists(folder) else "does not exist"
        raise RoostError("bad_folder", f"{folder} {cause}", "Name the folder that the agent should work in.")
    return os.path.realpath(folder)


def _admit(ctx: Context, name: str | None, folder: str, ancestors: tuple[str, ...]) -> str:
    """The new session's name, if there is room for it."""
    sessions, limits = ctx.ledger.sessions.values(), ctx.runtime.services.settings.current.limits
    family = sum(
        not s.facts.exit and bool(s.spec.ancestors) and s.spec.ancestors[:1] == ancestors[:1] for s in sessions
    )
    authority.require_room(ancestors, family, limits.depth, limits.sessions)
    taken = {session.spec.name for session in sessions}
    if name is None:
        return free_name(os.path.basename(folder), taken)
    if checked_name(name) in taken:
        raise RoostError("name_taken", f"a session is already called {name}", f"Choose another, or `roost rm {name}`.")
    return name


async def _approve(ctx: Context, parent: Session, detail: str) -> None:
    """Arguments can loosen an agent's permissions, so those from a session go to the person first."""
    id, ledger = new_id(), ctx.ledger

    def verdict() -> str | None:
        ask = next((ask for ask in ctx.current(parent).facts.asks if ask.id == id), None)
        if ask is None and (stored := ledger.records.ask(id)):
            ask = stored[0]
        return None if ask is None or ask.ending is None else ask.answer.verb if ask.answer else ask.ending

    ctx.runtime.tell(parent.spec.id, ApprovalWanted(id, "Start an agent with these arguments", detail))
    try:
        if await ctx.wait(ledger.until(verdict, parent.spec.id)) != "allow":
            raise RoostError("forbidden", "the person did not allow those arguments", "Start it without them.")
    finally:
        if parent.spec.id in ctx.runtime.live:
            ctx.runtime.tell(parent.spec.id, ApprovalDropped(id))


async def _launch(ctx: Context, session: Session, program: str, env: Mapping[str, str], token: str) -> None:
    services, id = ctx.runtime.services, session.spec.id
    try:
        command, memory = launching.prepare(services, session, program, env, token)
        ctx.ledger.put(session, also=lambda: ctx.ledger.records.remember(id, memory))
        pane, pid = await services.tmux.start(session.facts.launch, session.spec.name, command)
    except Exception:
        if id in ctx.ledger.sessions:
            ctx.ledger.remove(id)
        with contextlib.suppress(RoostError):
            await launching.discard(services, session)
        raise
    ctx.runtime.observe(id, pane, pid).observer.collect()


async def _until_started(ctx: Context, launched: Session) -> Session:
    def started() -> Session | None:
        session = ctx.current(launched)
        return None if status(session.facts).state == "starting" else session

    session = await ctx.ledger.until(started, launched.spec.id)
    name, exit = session.spec.name, session.facts.exit
    if exit and exit.reason != "stopped":
        ctx.ledger.remove(session.spec.id)
        await launching.discard(ctx.runtime.services, session)
        ending = "vanished" if exit.status is None else f"exited with status {exit.status}"
        said = f":\n{exit.last_lines}" if exit.last_lines else ""
        raise RoostError("launch_failed", f"{session.spec.agent} {ending} at launch{said}", "No session was kept.")
    if status(session.facts).state == "unknown":
        hint = f"It is still running: `roost attach {name}` shows it, and `roost rm --force {name}` ends it."
        raise RoostError("not_ready", f"{name} has shown no sign of being ready", hint)
    return session

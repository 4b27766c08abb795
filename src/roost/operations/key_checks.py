"""What `doctor` and `explain` say of the person's key bindings."""

import contextlib
from collections.abc import Mapping, Sequence

from roost import agents, views
from roost.agents.keymaps import Setup
from roost.core.session import Session
from roost.errors import RoostError
from roost.operations.context import Context
from roost.operations.findings import failed, passed
from roost.store.damage import StoreError


def lacks(ctx: Context, session: Session) -> list[RoostError]:
    """What roost has no key for in a running session. One whose link is up needs few keys, if any."""
    live = ctx.runtime.live.get(session.spec.id)
    with contextlib.suppress(StoreError):
        if live and not session.facts.link_is_up:
            return live.keyboard.keymap().lacks()
    return []


def checks(ctx: Context, env: Mapping[str, str], installed: Sequence[str]) -> list[views.Check]:
    """For the next launch of each installed agent, and for each session that has other bindings."""
    setup = Setup(env, env.get("PWD", "/"))
    typed_into = [agent for name in installed if (agent := agents.AGENTS.get(name)) and not agent.has_link]
    found = [(agent.name, lack) for agent in typed_into for lack in agent.keymap(setup).lacks()]
    known = {(lack.message, lack.hint) for _, lack in found}
    for session in list(ctx.ledger.sessions.values()):
        found += [(session.spec.name, lack) for lack in lacks(ctx, session) if (lack.message, lack.hint) not in known]
    problems = [failed("keys", f"{name}: {lack.message}", lack.hint) for name, lack in found]
    return problems or [passed("keys", "the agents' bindings leave a key for all that roost presses")]

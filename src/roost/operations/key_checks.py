"""What `doctor` and `explain` say of the person's key bindings."""

import contextlib
from collections.abc import Mapping, Sequence

from roost import agents, views
from roost.agents.keymap import Action, Keymap, SettingsContext
from roost.core.session import Session
from roost.operations.context import Context
from roost.operations.findings import failed, off, passed
from roost.store.damage import StoreError

# Prompts and answers get through without these, so their lack is told of but fails nothing.
_SELDOM_NEEDED: tuple[Action, ...] = ("clear", "amend")


def advice(ctx: Context, session: Session) -> list[str]:
    """What roost has no key for in the session, and what to change."""
    return [f"{lack.message}. {lack.hint}" for lack in _keymap(ctx, session).missing_key_errors().values()]


def checks(ctx: Context, env: Mapping[str, str], installed: Sequence[str]) -> list[views.Check]:
    """For the next launch of each installed agent, and for each session that has other bindings."""
    setup = SettingsContext(env, env.get("PWD", "/"))
    typed_into = [agent for name in installed if (agent := agents.AGENTS.get(name)) and not agent.has_link]
    keymaps = [(agent.name, agent.keymap(setup)) for agent in typed_into]
    keymaps += [(session.spec.name, _keymap(ctx, session)) for session in list(ctx.ledger.sessions.values())]
    by_remedy: dict[str, views.Check] = {}
    for name, keymap in keymaps:
        for action, lack in keymap.missing_key_errors().items():
            finding = off if action in _SELDOM_NEEDED else failed
            by_remedy.setdefault(lack.hint, finding("keys", f"{name}: {lack.message}", lack.hint))
    return [*by_remedy.values()] or [passed("keys", "the agents' bindings leave a key for all that roost presses")]


def _keymap(ctx: Context, session: Session) -> Keymap:
    """A session that has ended, or whose link is up, needs none of the person's keys."""
    live = ctx.runtime.live.get(session.spec.id)
    with contextlib.suppress(StoreError):
        if live and not session.facts.link_is_up:
            return live.keyboard.keymap()
    return Keymap()

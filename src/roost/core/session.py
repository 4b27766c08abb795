"""A session, and what is derived from it on read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from roost.core import outbox
from roost.core.alerts import Unsent
from roost.core.conditions import Condition, Readiness
from roost.core.facts import Facts
from roost.core.goals.goal import Goal
from roost.core.moves import Move
from roost.core.outbox import Message, Outbox
from roost.core.pulls import condition, steering
from roost.core.pulls.readiness import NEEDS_WORK, WORST_FIRST, PullStatus
from roost.core.pulls.tracking import Tracking
from roost.core.request_key import RequestKey
from roost.core.status import RESTING, State, holds_own_prompt, status
from roost.core.worktrees import Worktree
from roost.errors import RoostError

MAX_NAME = 40
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_URGENCY = ("needs_input", "failed", "unknown", "working", "starting", "background", "idle", "exited")
_MOVES = get_args(Move)
Shown = State | PullStatus


@dataclass(frozen=True)
class Spec:
    """What was asked for. It never changes."""

    id: str
    name: str
    agent: str
    folder: str
    args: tuple[str, ...]
    created_at: float  # in wall time, since it is compared with GitHub's times
    ancestors: tuple[str, ...] = ()  # the ids of the sessions that started it, the eldest first
    profile: str | None = None
    description: str | None = None  # of an agent that is not built in
    worktree: Worktree | None = None  # if roost made one, which `folder` is then in
    key: RequestKey | None = None
    git_env: tuple[tuple[str, str], ...] = ()  # the variables by which git finds its settings and filters; no secrets

    @property
    def origin(self) -> str:
        """The folder whose trust it has."""
        return self.worktree.repository if self.worktree else self.folder

    @property
    def lineage(self) -> tuple[str, ...]:
        return (*self.ancestors, self.id)


@dataclass(frozen=True)
class Terminal:
    """Where the current launch runs."""

    token_hash: str
    pane: str | None = None
    pid: int | None = None  # of the pane's own process


@dataclass(frozen=True)
class Session:
    spec: Spec
    terminal: Terminal
    facts: Facts
    since: float  # when the state last changed
    outbox: Outbox = field(default_factory=Outbox)
    told: tuple[str, ...] = ()  # alert keys
    unsent: tuple[Unsent, ...] = ()
    pulls: Tracking = field(default_factory=Tracking)
    goal: Goal | None = None  # the latest, even if it is over

    @property
    def folder(self) -> str:
        """Where the agent works now. It may have left the folder that it was started in, as for a worktree."""
        return self.facts.folder or self.spec.folder

    @property
    def folders(self) -> set[str]:
        """The folders that it needs: where it was started, as a resume will be, and where it works."""
        return {self.spec.folder, self.folder}


@dataclass(frozen=True)
class Chore:
    """What roost should do at the keyboard."""

    kind: Literal["trust", "clear", "type", "inquire"]
    message: Message | None = None


def relaunched(session: Session, fresh: Facts) -> Session:
    """A new launch starts clean but for the turns so far."""
    was = session.facts
    facts = replace(
        fresh,
        recent=was.recent,
        resumed_after=was.turns_ended,
        spent_keys=was.spent_keys,
        folder=fresh.folder or was.folder,
        conversation=was.conversation,
        past_conversations=was.past_conversations,
        unseen=was.unseen,
    )
    return replace(session, facts=facts, since=fresh.launched_at)


def chore(session: Session) -> Chore | None:
    facts = session.facts
    if doubted := outbox.in_doubt(session.outbox, facts):
        return Chore("inquire", doubted)
    if facts.exit or facts.suspended or facts.stopping:
        return None
    if facts.trusting and not facts.ready and facts.dialog:
        return Chore("trust") if facts.dialog.kind == "trust" else None
    if status(facts).state in RESTING and holds_own_prompt(facts):
        return Chore("clear")
    message = outbox.next_message(session.outbox, facts)
    return Chore("type", message) if message else None


def shown(session: Session) -> Shown:
    """The status: what boards show."""
    standing = steering.deciding(session.facts, session.pulls)
    return standing.status if standing else status(session.facts).state


def readiness(session: Session, of: Condition) -> Readiness:
    return condition.judged(of, session.pulls, session.spec.created_at)


def move(session: Session) -> Move:
    now, hold = status(session.facts), session.outbox.hold
    if hold and hold.overdue and hold.reason in outbox.TERMINAL_HOLDS:
        return "you"
    if now.state in RESTING and session.outbox.waiting and not session.outbox.coming:  # all of them are held
        return "you"
    if session.outbox.uncertain and now.state in (*RESTING, "exited"):
        return "you"
    if session.facts.exit and (session.facts.exit.cut_off or session.outbox.waiting):
        return "you"
    if now.state in RESTING and (of_goal := _move_of_goal(session.goal)):
        return of_goal
    if standing := steering.deciding(session.facts, session.pulls):
        return steering.move(standing, session.facts, session.outbox, session.pulls, session.spec.created_at)
    if now.state in ("starting", "working", "background"):
        return "agent"
    has_crashed = now.reason == "crashed" and not session.facts.stopping
    if now.state in ("needs_input", "failed", "unknown") or has_crashed or session.facts.unseen:
        return "you"
    return "nobody"


def _move_of_goal(goal: Goal | None) -> Move | None:
    if goal and goal.state == "active":
        hold = goal.hold.reason if goal.hold else None
        return "ci" if hold == "ci" else "reviewer" if hold == "reviewer" else "agent"
    return "you" if goal and goal.state == "paused" and goal.reason != "requested" else None


def urgency(session: Session) -> tuple[int, int, float]:
    return rank(move(session), status(session.facts).state, session.since)


def rank(whose: Move, state: State, since: float) -> tuple[int, int, float]:
    """Sorts a person's move first, and among equals the one that has waited longest."""
    return _MOVES.index(whose), _URGENCY.index(state), since


def has_reached(session: Session, wanted: Sequence[Shown]) -> bool:
    """Whether a wait for one of these is over.

    A rest does not count while a message is on its way to end it. A pull request that needs work does count while
    only a nudge is, since that may be the nudge that tells the agent of it. A wait for a rest is also over when a
    failure has held the queue, since nothing more will happen without a person.
    """
    state, now = status(session.facts).state, shown(session)
    coming = session.outbox.coming
    if now in wanted and now in NEEDS_WORK and all(message.nudges for message in coming):
        return True
    is_halted = state == "failed" and session.outbox.held and any(each in RESTING for each in wanted)
    if state not in wanted and now not in wanted and not is_halted:
        return False
    return state not in RESTING or not (coming or _may_be_nudged(session))


def _may_be_nudged(session: Session) -> bool:
    """Whether a look that is under way will decide if another turn follows."""
    pulls, hold = session.pulls, session.goal.hold if session.goal else None
    if pulls.is_followed and pulls.is_outdated and pulls.open:
        return True
    return hold is not None and hold.reason in ("check", "github")


def is_beyond(session: Session, wanted: Sequence[Shown]) -> bool:
    """Whether an exit has put all of these out of reach. A pull request's status can still change after one."""
    may_change = any(each in WORST_FIRST for each in wanted) and (session.pulls.open or session.pulls.is_outdated)
    return session.facts.exit is not None and not may_change


def checked_name(name: str, whose: str = "a session's") -> str:
    if not _NAME.fullmatch(name) or len(name) > MAX_NAME:
        hint = f"Use up to {MAX_NAME} letters, digits, dots, dashes and underscores, beginning with a letter or digit."
        raise RoostError("bad_name", f"{name!r} cannot be {whose} name", hint)
    return name


def free_name(wish: str, taken: set[str]) -> str:
    """A valid name that resembles the wish and is not taken."""
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", wish)[: MAX_NAME - 5].strip("._-") or "agent"
    candidates = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(taken) + 2))
    return next(name for name in candidates if name not in taken)

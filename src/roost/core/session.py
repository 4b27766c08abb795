"""A session, and the one step that changes it: fold the reports, then let each decider look."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from roost.core import alerts, outbox
from roost.core.alerts import Alert
from roost.core.facts import Ask, Facts
from roost.core.fold import fold
from roost.core.moves import Move
from roost.core.outbox import Message, Outbox
from roost.core.pulls import steering
from roost.core.pulls.readiness import NEEDS_WORK, WORST_FIRST, PullStatus
from roost.core.pulls.tracking import Tracking
from roost.core.signals import Report
from roost.core.status import RESTING, START_LIMIT, State, holds_own_prompt, status
from roost.core.timer import Timer
from roost.core.worktrees import Worktree
from roost.errors import RoostError

MAX_NAME = 40
TOLD_ALERTS = 64
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_URGENCY = ("needs_input", "failed", "unknown", "working", "starting", "background", "idle", "exited")
Shown = State | PullStatus
EventKind = Literal["state", "status", "ask", "message", "removed"]


@dataclass(frozen=True)
class Spec:
    """What was asked for. It never changes."""

    id: str
    name: str
    agent: str
    folder: str
    args: tuple[str, ...]
    created_at: float
    ancestors: tuple[str, ...] = ()  # the ids of the sessions that started it, the eldest first
    profile: str | None = None
    description: str | None = None  # of an agent that is not built in
    worktree: Worktree | None = None  # if roost made `folder`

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
    pulls: Tracking = field(default_factory=Tracking)


@dataclass(frozen=True)
class Event:
    at: float
    kind: EventKind
    previous: str | None
    state: str
    reason: str | None
    cause: str
    subject: str | None = None  # the ask's or the message's id, or the pull request's address
    status: str | None = None  # when it is not `state`


@dataclass(frozen=True)
class Step:
    session: Session
    events: list[Event]
    alerts: list[Alert]
    deadline: float | None


@dataclass(frozen=True)
class Chore:
    """What roost should do at the keyboard."""

    kind: Literal["trust", "clear", "type"]
    message: Message | None = None


OutboxChange = Callable[[Outbox], Outbox]
PullsChange = Callable[[Tracking], Tracking]


def step(
    before: Session,
    reports: Sequence[Report],
    now: float,
    change: OutboxChange | None = None,
    track: PullsChange | None = None,
) -> Step:
    """Advance a session by the reports, by what a caller does to its outbox, and by news of its pull requests."""
    timer = Timer(now)
    facts, deadline = fold(before.facts, reports)
    if deadline is not None:
        timer.next = deadline
    if not facts.ready and not facts.exit:
        timer.passed(facts.launched_at + START_LIMIT)
    box = outbox.forget_ended(before.outbox, before.facts)
    box = outbox.advance(change(box) if change else box, facts, timer)
    pulls = steering.after_turn(track(before.pulls) if track else before.pulls, before.facts, facts, now)
    pulls, nudged = steering.tell(pulls, facts, before.outbox, box, before.spec.id, before.spec.created_at, now)
    box = box if nudged is box else outbox.advance(nudged, facts, timer)
    was, is_now = status(before.facts), status(facts)
    since = before.since if was.state == is_now.state else now
    current = [*alerts.current(facts, box, since), *steering.alerts(facts, box, pulls, before.spec.created_at)]
    due = [a for a in current if a.key not in before.told and timer.passed(a.due)]
    told = (*before.told, *(alert.key for alert in due))[-TOLD_ALERTS:]
    after = replace(before, facts=facts, outbox=box, since=since, told=told, pulls=pulls)
    events = [*_state_events(before, after, now), *_ask_events(before, after, now)]
    events += _message_events(before, after, now)
    return Step(after, events, [] if facts.watched else due, timer.next)


def relaunched(session: Session, fresh: Facts) -> Session:
    """A new launch starts clean but for the turns so far."""
    facts = replace(
        fresh,
        recent=session.facts.recent,
        resumed_after=session.facts.last_turn.number if session.facts.last_turn else 0,
    )
    facts.spent_keys = session.facts.spent_keys
    facts.conversation, facts.unseen = session.facts.conversation, session.facts.unseen
    return replace(session, facts=facts, since=fresh.launched_at)


def chore(session: Session) -> Chore | None:
    facts = session.facts
    if facts.exit or facts.suspended or facts.stopping:
        return None
    if facts.trusting and not facts.ready and facts.screen and facts.screen.dialog:
        return Chore("trust") if facts.screen.dialog.kind == "trust" else None
    if status(facts).state in RESTING and holds_own_prompt(facts):
        return Chore("clear")
    message = outbox.next_message(session.outbox, facts)
    return Chore("type", message) if message else None


def shown(session: Session) -> Shown:
    """The status: what boards show."""
    standing = steering.deciding(session.facts, session.pulls)
    return standing.status if standing else status(session.facts).state


def outlook(session: Session) -> steering.Outlook:
    return steering.outlook(session.facts, session.outbox, session.pulls, session.spec.created_at)


def move(session: Session) -> Move:
    now, hold = status(session.facts), session.outbox.hold
    if hold and (hold.overdue or (hold.reason == "interrupted" and now.state in RESTING)):
        return "you"
    if standing := steering.deciding(session.facts, session.pulls):
        return steering.move(standing, session.facts, session.outbox, session.pulls, session.spec.created_at)
    if now.state in ("starting", "working", "background"):
        return "agent"
    if now.state in ("needs_input", "failed", "unknown") or now.reason == "crashed" or session.facts.unseen:
        return "you"
    return "nobody"


def urgency(session: Session) -> tuple[int, int, float]:
    """Sorts a person's move first, and among equals the one that has waited longest."""
    return (get_args(Move).index(move(session)), _URGENCY.index(status(session.facts).state), session.since)


def has_reached(session: Session, wanted: Sequence[Shown]) -> bool:
    """A rest does not count while a message is on its way to end it, but a problem does while it is being told."""
    state, now = status(session.facts).state, shown(session)
    coming = [m for m in session.outbox.messages if m.is_under_way or (m.is_waiting and not (m.held and m.nudges))]
    if now in wanted and now in NEEDS_WORK and all(message.nudges for message in coming):
        return True
    may_be_told = session.pulls.is_followed and session.pulls.is_outdated and session.pulls.open
    return (state in wanted or now in wanted) and (state not in RESTING or not (coming or may_be_told))


def is_beyond(session: Session, wanted: Sequence[Shown]) -> bool:
    """Whether an exit has ended the hope of those. A pull request goes on without its agent."""
    may_change = any(each in WORST_FIRST for each in wanted) and (session.pulls.open or session.pulls.is_outdated)
    return session.facts.exit is not None and not may_change


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name) > MAX_NAME:
        hint = f"Use up to {MAX_NAME} letters, digits, dots, dashes and underscores, beginning with a letter or digit."
        raise RoostError("bad_name", f"{name!r} cannot be a session's name", hint)
    return name


def free_name(wish: str, taken: set[str]) -> str:
    """A valid name that resembles the wish and is not taken."""
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", wish)[: MAX_NAME - 5].strip("._-") or "agent"
    candidates = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(taken) + 2))
    return next(name for name in candidates if name not in taken)


def _state_events(before: Session, after: Session, at: float) -> list[Event]:
    was, now, standing = status(before.facts), status(after.facts), steering.deciding(after.facts, after.pulls)
    if (was.state, was.reason) != (now.state, now.reason):
        return [
            Event(at, "state", was.state, now.state, now.reason, now.rule, status=standing.status if standing else None)
        ]
    if shown(before) == shown(after):
        return []
    cause = standing.why if standing else "no pull request decides it"
    return [
        Event(
            at,
            "status",
            shown(before),
            now.state,
            now.reason,
            cause,
            standing.pull.url if standing else None,
            shown(after),
        )
    ]


def _ask_state(ask: Ask) -> str:
    return ask.ending or "open"


def _ask_events(before: Session, after: Session, at: float) -> list[Event]:
    known = {ask.id: _ask_state(ask) for ask in before.facts.asks}
    return [
        Event(at, "ask", known.get(ask.id), _ask_state(ask), ask.request.kind, f"source: {ask.source}", ask.id)
        for ask in after.facts.asks
        if known.get(ask.id) != _ask_state(ask)
    ]


def _message_events(before: Session, after: Session, at: float) -> list[Event]:
    known = {message.id: message.delivery for message in before.outbox.messages}
    return [
        Event(at, "message", known.get(m.id), m.delivery, m.outcome, f"sent by {m.sender}", m.id)
        for m in after.outbox.messages
        if known.get(m.id) != m.delivery
    ]

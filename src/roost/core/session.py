"""A session, and the one step that changes it: fold the reports, then let each decider look."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from roost.core import alerts, outbox
from roost.core.alerts import Alert
from roost.core.facts import Ask, Facts
from roost.core.fold import fold
from roost.core.outbox import Message, Outbox
from roost.core.signals import Report
from roost.core.status import RESTING, START_LIMIT, Move, State, Status, holds_own_prompt, status
from roost.core.timer import Timer
from roost.errors import RoostError

MAX_NAME = 40
TOLD_ALERTS = 64
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_URGENCY = ("needs_input", "failed", "unknown", "working", "starting", "background", "idle", "exited")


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


@dataclass(frozen=True)
class Event:
    at: float
    kind: Literal["state", "ask", "message", "removed"]
    previous: str | None
    state: str
    reason: str | None
    cause: str
    subject: str | None = None  # the ask's or the message's id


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


def step(before: Session, reports: Sequence[Report], now: float, change: OutboxChange | None = None) -> Step:
    """Advance a session by the reports, and by what a caller does to its outbox."""
    timer = Timer(now)
    facts, deadline = fold(before.facts, reports)
    if deadline is not None:
        timer.next = deadline
    if not facts.ready and not facts.exit:
        timer.passed(facts.launched_at + START_LIMIT)
    box = outbox.forget_ended(before.outbox, before.facts)
    box = outbox.advance(change(box) if change else box, facts, timer)
    was, is_now = status(before.facts), status(facts)
    since = before.since if was.state == is_now.state else now
    due = [a for a in alerts.current(facts, box, since) if a.key not in before.told and timer.passed(a.due)]
    told = (*before.told, *(alert.key for alert in due))[-TOLD_ALERTS:]
    after = replace(before, facts=facts, outbox=box, since=since, told=told)
    events = [*_state_events(was, is_now, now), *_ask_events(before, after, now)]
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


def move(session: Session) -> Move:
    now, hold = status(session.facts), session.outbox.hold
    if hold and (hold.overdue or (hold.reason == "interrupted" and now.state in RESTING)):
        return "you"
    if now.state in ("starting", "working", "background"):
        return "agent"
    if now.state in ("needs_input", "failed", "unknown") or now.reason == "crashed" or session.facts.unseen:
        return "you"
    return "nobody"


def urgency(session: Session) -> tuple[int, int, float]:
    """Sorts a person's move first, and among equals the one that has waited longest."""
    return (("you", "agent", "nobody").index(move(session)), _URGENCY.index(status(session.facts).state), session.since)


def has_reached(session: Session, states: Sequence[State]) -> bool:
    """A rest does not count while a message is on its way to end it."""
    state = status(session.facts).state
    return state in states and (state not in RESTING or session.outbox.is_empty)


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


def _state_events(was: Status, now: Status, at: float) -> list[Event]:
    if (was.state, was.reason) == (now.state, now.reason):
        return []
    return [Event(at, "state", was.state, now.state, now.reason, now.rule)]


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

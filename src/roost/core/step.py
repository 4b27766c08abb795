"""The one step that changes a session, together with the records that watch it.

    reports ──fold──▶ facts ──▶ outbox ──▶ each feature in turn ──▶ events, effects, the next deadline

- It is pure. The time is an argument, so a trace replays to the same states.
- Only the fold changes facts; `fold.py` has its invariants. Features read them, and `status.py` derives the state.
- Features do not change each other's records. They meet in the outbox, where each offers its nudges.
- Nothing is polled. Each rule that waits asks a `Timer`, and the earliest wait is the deadline.
- It does nothing itself. The daemon commits the result, and then types prompts and runs effects.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from roost.core import events, nudges, outbox, state_history
from roost.core.events import Event
from roost.core.feature import Effect, Outcome, Record, SessionStep, World
from roost.core.fold import fold, has_backlog
from roost.core.outbox import Outbox
from roost.core.session import Session
from roost.core.signals import Report
from roost.core.status import note_deadlines, status
from roost.core.timing import Timer

Change = Callable[[Session], Session]  # a caller's change to a session, such as posting a message


@dataclass(frozen=True)
class RecordStep:
    record: Record[Any]
    before: Any  # its state in the database, if it has one
    events: list[tuple[str, Event]]  # each with its session's name
    effects: list[Effect]  # every effect that should be running now
    deadline: float | None

    @property
    def has_changed(self) -> bool:
        return self.record.state is not self.before and self.record.state != self.before

    @property
    def affected_sessions(self) -> set[str]:
        """The ids of the sessions that the record watches or has just stopped watching, if it has changed."""
        watched_before = () if self.before is None else self.record.feature.watches(self.record.id, self.before)
        return {*watched_before, *self.record.sessions} if self.has_changed else set()


@dataclass(frozen=True)
class Step:
    session: Session
    records: list[RecordStep]
    events: list[Event]
    instructions: str | None  # for the agent's context
    deadline: float | None  # when to step again, even if no source reports


def of_outbox(change: Callable[[Outbox], Outbox]) -> Change:
    return lambda session: replace(session, outbox=change(session.outbox))


def step(
    before: Session,
    reports: Sequence[Report],
    now: float,
    world: World,
    change: Change | None = None,
    records: Sequence[Record[Any]] = (),
) -> Step:
    """`change` and `records` are what a caller changes in the session and in records that watch it."""
    facts, deadline = fold(before.facts, reports)
    # While a backlog is being read, time stands at the last tick, so that unread evidence cannot cause a timeout.
    timer = Timer(max(facts.now, facts.launched_at) if has_backlog(reports) else now, deadline)
    note_deadlines(facts, timer)
    states = state_history.changes(before.facts, before.since, facts, now)
    is_same = len(states) <= 1 and status(before.facts).state == status(facts).state
    since = before.since if is_same else states[-1][0]
    after = replace(before, facts=facts, since=since, outbox=outbox.forget_ended(before.outbox, before.facts))
    if change:
        after = change(after)
    box = outbox.exited(after.outbox, now) if after.facts.exit and not before.facts.exit else after.outbox
    after = replace(after, outbox=outbox.advance(box, after.facts, timer))

    draft = world.draft()
    for record in records:
        draft.put(record)
    touched = {record.key: record for record in (*records, *draft.watching(after.spec.id))}.values()
    after, instructions = _step_features(SessionStep(before, after, draft, timer))
    draft.sessions[after.spec.id] = after
    seen = [draft.latest(record) for record in touched]
    stepped = _step_records(seen, world, draft, now, after.spec.id)
    happened = events.between(before, after, states, now, world.assess(before), draft.assess(after))
    # If a record has since changed or closed, what it asked of the session is out of date, so the session steps again.
    is_stale = seen != [each.record for each in stepped if each.record.feature.is_open(each.record.state)]
    deadline = None if after.archival else now if is_stale else timer.next
    return Step(after, stepped, happened, instructions, deadline)


def step_record(record: Record[Any], world: World, now: float) -> RecordStep:
    """Step a record outside the step of any session."""
    return _step_records([record], world, world.draft(), now)[0]


def _step_features(step: SessionStep) -> tuple[Session, str | None]:
    """Put each record's new state in the step's world, and return the new session and its instructions."""
    id, timer = step.session.spec.id, step.timer
    outcomes: list[Outcome[Any]] = []
    for feature in step.world.features:
        offers: dict[str, str | None] = dict.fromkeys(feature.nudge_keys)
        for record in step.world.watching(id, feature):
            outcomes.append(outcome := feature.step_session(record.state, step))
            step.world.put(replace(record, state=outcome.state))
            offers |= outcome.nudges
            step = _with_outbox(step, outcome.outbox or step.session.outbox)
        if offers:
            order = [key for each in step.world.features for key in each.nudge_keys]
            step = _with_outbox(step, nudges.offer(step.session.outbox, id, offers, order, timer.now))
    if (hold := next((outcome.hold for outcome in outcomes if outcome.hold), None)) != step.session.outbox.feature_hold:
        step = _with_outbox(step, replace(step.session.outbox, feature_hold=hold))
    return step.session, "\n\n".join(outcome.instructions for outcome in outcomes if outcome.instructions) or None


def _with_outbox(step: SessionStep, box: Outbox) -> SessionStep:
    """Replace the step's outbox, and work out again why its messages wait."""
    if box is step.session.outbox:
        return step
    return replace(step, session=replace(step.session, outbox=outbox.advance(box, step.session.facts, step.timer)))


def _step_records(
    records: Sequence[Record[Any]], world: World, draft: World, now: float, stepping: str | None = None
) -> list[RecordStep]:
    """Step the records, and add an event for each session, other than `stepping`, whose status they change."""
    steps = [_step_one(record, world, draft, now) for record in records]
    affected = {id: each for each in steps for id in each.affected_sessions if id != stepping and id in world.sessions}
    for id, each in affected.items():
        session = world.sessions[id]
        happened = events.between(session, session, [], now, world.assess(session), draft.assess(session))
        each.events.extend((session.spec.name, event) for event in happened)
    return steps


def _step_one(record: Record[Any], world: World, draft: World, now: float) -> RecordStep:
    feature, id, timer = record.feature, record.id, Timer(now)
    before = world.of(feature).get(id)
    draft.put(record := replace(record, state=feature.step(record.state, draft, timer)))
    happened = [] if record.state is before else list(feature.events(id, before, record.state, draft, now))
    if not feature.is_open(record.state) or draft.is_archived(record):
        return RecordStep(record, before, happened, effects=[], deadline=None)
    effects = list(feature.effects(id, record.state, draft, timer))
    return RecordStep(record, before, happened, effects, timer.next)

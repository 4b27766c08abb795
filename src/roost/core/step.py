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

Change = Callable[[Session], Session]  # what a caller does, or what was learnt outside the launch


@dataclass(frozen=True)
class RecordStep:
    record: Record[Any]
    before: Any  # its state in the database, if it has one
    events: list[tuple[str, Event]]  # each with its session's name
    effects: list[Effect]  # all that should be running
    deadline: float | None

    @property
    def has_changed(self) -> bool:
        return self.record.state is not self.before and self.record.state != self.before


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
    after, instructions = _step_features(SessionStep(before, after, draft, timer))
    draft.sessions[after.spec.id] = after
    touched = {record.key: record for record in (*records, *draft.watching(after.spec.id))}
    stepped = [_finish(record, world, draft, now) for record in touched.values()]
    happened = events.between(before, after, states, now, world.assess(before), draft.assess(after))
    return Step(after, stepped, happened, instructions, timer.next)


def step_record(record: Record[Any], world: World, now: float) -> RecordStep:
    """Step a record outside the step of any session."""
    return _finish(record, world, world.draft(), now)


def _step_features(step: SessionStep) -> tuple[Session, str | None]:
    """Put each record's new state in the step's world, and return the new session and its instructions."""
    id, facts, box, timer = step.session.spec.id, step.session.facts, step.session.outbox, step.timer
    outcomes: list[Outcome[Any]] = []
    for feature in step.world.features:
        offers: dict[str, str | None] = dict.fromkeys(feature.nudge_keys)
        for record in step.world.watching(id, feature):
            outcomes.append(outcome := feature.step_session(record.state, step))
            step.world.put(replace(record, state=outcome.state))
            offers |= outcome.nudges
            box = outcome.outbox or box
        if offers:
            order = [key for each in step.world.features for key in each.nudge_keys]
            box = nudges.offer(box, id, offers, order, timer.now)
        step = _with_outbox(step, box)
        box = step.session.outbox
    if (hold := next((outcome.hold for outcome in outcomes if outcome.hold), None)) != box.feature_hold:
        box = outbox.advance(replace(box, feature_hold=hold), facts, timer)
    instructions = "\n\n".join(outcome.instructions for outcome in outcomes if outcome.instructions)
    return replace(step.session, outbox=box), instructions or None


def _with_outbox(step: SessionStep, box: Outbox) -> SessionStep:
    """When a nudge comes or goes, the reason why the outbox waits may change."""
    if box is step.session.outbox:
        return step
    return replace(step, session=replace(step.session, outbox=outbox.advance(box, step.session.facts, step.timer)))


def _finish(record: Record[Any], world: World, draft: World, now: float) -> RecordStep:
    feature, id, timer = record.feature, record.id, Timer(now)
    before = world.of(feature).get(id)
    draft.put(record := replace(record, state=feature.step(record.state, draft, timer)))
    happened = [] if record.state is before else list(feature.events(id, before, record.state, draft, now))
    if not feature.is_open(record.state):
        return RecordStep(record, before, happened, effects=[], deadline=None)
    effects = list(feature.effects(id, record.state, draft, timer))
    return RecordStep(record, before, happened, effects, timer.next)

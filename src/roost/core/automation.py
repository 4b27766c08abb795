"""A session's goal and its team, within the session's own step. They meet only in its facts and its outbox."""

from dataclasses import replace

from roost.core import nudges, outbox
from roost.core.alerts import SUMMARY, Alert
from roost.core.conditions import Condition, Result, Run
from roost.core.goals import decider, prompts
from roost.core.goals import goal as goals
from roost.core.outbox import Outbox
from roost.core.session import Session, readiness
from roost.core.teams import progress, steering
from roost.core.teams.team import Team
from roost.core.text import one_line
from roost.core.timing import Timer

_OF_A_TURNS_END = ("settled", "failed", "background")


def steer(before: Outbox, session: Session, team: Team | None, timer: Timer) -> tuple[Session, Team | None]:
    id, facts, goal, box = session.spec.id, session.facts, session.goal, session.outbox
    offers: steering.Offers = {**steering.NO_OFFERS, "goal": None}
    if goal:
        goal, box = _with_prompt_withdrawn(goal, box, timer.now)
        has_tasks_out = team is not None and steering.has_tasks_out(team, id)
        left = nudges.left(before, box, "goal")
        scene = decider.Scene(facts, box, readiness(session, goal.terms.condition), has_tasks_out, left)
        goal, box = _with_prompt_withdrawn(decider.advance(goal, scene, timer), box, timer.now)
        offers["goal"] = decider.offer(goal, scene)
    if team:
        task = team.task_of(id)
        standing = readiness(session, task.condition if task else Condition())
        team, of_team = steering.follow(team, steering.Scene(id, facts, before, box, standing, goal), timer)
        offers |= of_team
        if steering.passes_interrupt(team, id, box):
            box = outbox.release_nudges(box)
    for key, text in offers.items():
        box = nudges.offer(box, id, key, text, timer.now)
    return replace(session, goal=goal, outbox=box), team


def _with_prompt_withdrawn(goal: goals.Goal, box: Outbox, now: float) -> tuple[goals.Goal, Outbox]:
    """Take back a first prompt that must not go yet. The goal offers it again once it can go on."""
    prompt = next((message for message in box.waiting if message.id == goal.message), None)
    if prompt is None or (goal.state == "active" and not prompt.held) or len(prompt.nudges) > 1:
        return goal, box
    # As a nudge it is not listed among the prompts that a person may want to send again.
    own = replace(prompt, nudges=prompt.nudges or (outbox.Nudge("goal", prompts.first(goal.terms)),))
    box = replace(box, messages=tuple(own if message is prompt else message for message in box.messages))
    return replace(goal, message=None), outbox.cancel(box, {prompt.id}, now)


def alerts(session: Session, team: Team | None, current: list[Alert]) -> tuple[list[Alert], list[Alert]]:
    """Those to tell, and those that a goal or a team makes needless: it goes on, or has an alert of its own."""
    goal = session.goal
    needless = [alert for alert in current if _is_needless(alert, session, team)]
    kept = [alert for alert in current if alert not in needless]
    if goal and goal.state != "active" and goal.reason != "requested":
        key, body = f"goal:{goal.id}:{goal.changed_at}", one_line(goal.detail or goal.terms.text, SUMMARY)
        if goal.state == "done":
            kept.append(Alert(key, "goal_done", "has reached its goal", body, due=0))
        else:
            kept.append(Alert(key, "goal_paused", f"has paused its goal ({goal.reason})", body, due=0))
    for wake in (m for m in nudges.carrying(session.outbox, "wake") if m.delivery == "uncertain"):
        kept.append(Alert(f"wake:{wake.id}", "held", "could not be woken", "Its team has news for it.", due=0))
    return kept, needless


def _is_needless(alert: Alert, session: Session, team: Team | None) -> bool:
    goal, last = session.goal, session.facts.last_turn
    if session.facts.exit:
        return alert.kind == "failed" and goal is not None and goal.reason == "exited"
    has_just_ended = goal and goal.reason != "requested" and (last is None or goal.changed_at >= last.started_at)
    if goal and (goal.state == "active" or has_just_ended):
        return alert.kind in _OF_A_TURNS_END or (alert.kind == "ready" and goal.terms.condition.until_ready)
    return alert.kind in ("settled", "failed") and team is not None and steering.will_go_on(team, session.spec.id)


def due_checks(session: Session, team: Team | None) -> list[Run]:
    """None while a turn is open or about to begin, since that would make the result stale."""
    box, facts = session.outbox, session.facts
    if facts.turn or outbox.next_message(box, facts) or any(message.is_under_way for message in box.messages):
        return []
    task = team.task_of(session.spec.id) if team else None
    runs = (
        session.goal and decider.due_check(session.goal, session.facts),
        task and progress.due_check(task, session.facts),
    )
    return [run for run in runs if run]


def with_result(session: Session, subject: str, result: Result) -> Session:
    return replace(session, goal=session.goal and goals.with_result(session.goal, subject, result))

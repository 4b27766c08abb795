"""What a member's step does to its team, and what the team puts in that member's outbox."""

from dataclasses import dataclass, replace

from roost.core import nudges
from roost.core.conditions import Readiness
from roost.core.facts import Facts
from roost.core.goals.goal import Goal
from roost.core.outbox import Outbox
from roost.core.signals import Source
from roost.core.teams import mandate, progress, prompts
from roost.core.teams.team import Team
from roost.core.text import short_id
from roost.core.timing import Timer

Offers = dict[nudges.Key, str | None]
NO_OFFERS: Offers = {"role": None, "task": None, "wake": None}


@dataclass(frozen=True)
class Scene:
    """All that a team looks at in one member."""

    member: str
    facts: Facts
    before: Outbox
    outbox: Outbox
    readiness: Readiness
    goal: Goal | None


def follow(team: Team, scene: Scene, timer: Timer) -> tuple[Team, Offers]:
    team = forget_ended(team)
    if scene.member == team.coordinator.id:
        team, offers = _coordinator(team, scene, timer)
    else:
        left = nudges.left(scene.before, scene.outbox, "task")
        team = progress.follow(team, scene.member, scene.facts, scene.outbox, left, scene.readiness, timer)
        task = team.task_of(scene.member)
        is_due = task and task.state == "queued" and not progress.backs_off(scene.facts, timer)
        offers = {"task": prompts.assignment(team, task)} if task and is_due else {}
    return team, NO_OFFERS | ({} if scene.facts.exit or scene.facts.stopping else offers)


def forget_ended(team: Team) -> Team:
    return team if all(task.is_active for task in team.tasks) else replace(team, tasks=tuple(team.active))


def has_tasks_out(team: Team, member: str) -> bool:
    """Whether the coordinator waits on workers, and not they on it."""
    return member == team.coordinator.id and any(
        task.is_out for task in team.active if task is team.task_of(task.worker)
    )


def passes_interrupt(team: Team, member: str, outbox: Outbox) -> bool:
    """Like a message, a task is held only by an interrupt that came after it was due."""
    task = team.task_of(member)
    return outbox.is_interrupted and task is not None and (task.due_since or 0.0) > outbox.interrupted_at


def will_go_on(team: Team, member: str) -> bool:
    """Whether a turn's end is the team's business, and nothing to tell the person."""
    if member == team.coordinator.id:
        return team.wakes_left > 0 and has_tasks_out(team, member)
    is_heard = team.wakes_left > 0 or team.mandate.grant is not None
    return is_heard and team.task_of(member) is not None


def _coordinator(team: Team, scene: Scene, timer: Timer) -> tuple[Team, Offers]:
    facts, offers = scene.facts, Offers()
    woken = nudges.left(scene.before, scene.outbox, "wake")
    team = mandate.follow(team, facts, scene.outbox, woken, scene.goal)
    news = [notice for notice in team.inbox if notice.id > team.mandate.woken_by]
    # In a turn, it may be about to read them itself. A reply only rides along, or a worker could grant authority.
    may_wake = team.wakes_left > 0 and not facts.turn and not progress.backs_off(facts, timer)
    if may_wake and any(notice.kind != "reply" for notice in news):
        offers["wake"], last = prompts.wake(news)
        team = replace(team, mandate=replace(team.mandate, offered=last))
    if not (facts.reads_role and Source.HOOK in facts.words) and facts.ready:
        role = prompts.role(team, scene.member)
        mark = short_id(role, facts.context_losses)
        if nudges.left(scene.before, scene.outbox, "role"):
            team = replace(team, briefed=mark)
        offers["role"] = None if team.briefed == mark else f"{role} Nothing is asked of you yet."
    return team, offers

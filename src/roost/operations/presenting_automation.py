"""Goals, teams and tasks as the public JSON."""

from roost.core.conditions import Result
from roost.core.goals.goal import Goal
from roost.core.teams.tasks import Task
from roost.core.teams.team import Notice, Team
from roost.system.clock import clock
from roost.views import goals, teams


def goal(of: Goal, session_name: str) -> goals.Goal:
    terms = of.terms
    return {
        "session": session_name,
        "text": terms.text,
        "state": of.state,
        "reason": of.reason,
        "detail": of.detail,
        "hold": of.hold.reason if of.hold else None,
        "hold_since": clock.to_wall(of.hold.since) if of.hold else None,
        "hold_until": of.hold.until if of.hold else None,
        "continuations": of.continuations,
        "max": terms.max,
        "check": terms.condition.check,
        "until_ready": terms.condition.until_ready,
        "continue_with": terms.continue_with,
        "time_limit": terms.time_limit,
        "background_limit": terms.background_limit,
        "last_check": _result(of.result),
        "started_at": clock.to_wall(of.started_at),
        "started_by": of.started_by,
        "ended_at": clock.to_wall(of.changed_at) if of.is_over else None,
    }


def team(of: Team) -> teams.Team:
    return {
        "name": of.name,
        "state": of.state,
        "coordinator": of.coordinator.name,
        "workers": [worker.name for worker in of.workers],
        "auto": of.auto,
        "dispatches_left": of.dispatches_left,
        "wakes_left": of.wakes_left,
        "active_tasks": len(of.active),
        "unread": len(of.inbox),
        "created_at": of.created_at,
    }


def task(of: Task, within: Team) -> teams.TeamTask:
    return {
        "id": of.id,
        "team": within.name,
        "worker": of.worker_name,
        "state": of.state,
        "reason": of.reason,
        "hold": of.hold.reason if of.hold else None,
        "hold_since": clock.to_wall(of.hold.since) if of.hold else None,
        "text": of.text,
        "report": of.report,
        "more_expected": of.more_expected,
        "unfinished": list(of.unfinished),
        "generation": of.generation,
        "check": of.condition.check,
        "until_ready": of.condition.until_ready,
        "last_check": _result(of.result),
        "continues": of.continues,
        "notices": [notice(each) for each in within.inbox if each.task == of.id],
        "created_at": clock.to_wall(of.history[0].at),
        "history": [{"at": clock.to_wall(c.at), "state": c.state, "reason": c.reason, "by": c.by} for c in of.history],
    }


def notice(of: Notice) -> teams.Notice:
    return {
        "id": of.id,
        "at": clock.to_wall(of.at),
        "kind": of.kind,
        "task": of.task,
        "worker": of.worker,
        "generation": of.generation,
        "text": of.text,
        "notes": list(of.notes),
    }


def _result(of: Result | None) -> goals.CheckResult | None:
    return {"status": of.status, "output": of.output, "at": clock.to_wall(of.at)} if of else None

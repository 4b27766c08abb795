"""The prompts that a goal sends to its agent."""

from roost.features.checks.conditions import PullReadiness
from roost.features.goals.goal import Goal, GoalSpec

_BLOCKED = "If you cannot go on without a person, say why with the goal_blocked tool or `roost goal blocked REASON`."


def first(terms: GoalSpec) -> str:
    return f"{terms.text}\n\n[roost] This is your goal. {_how_to_finish(terms)}"


def continuation(goal: Goal, readiness: PullReadiness) -> str:
    terms, result = goal.terms, goal.result
    if goal.failures:
        opening = "The last turn ended in an API error. Go on with your goal:"
    else:
        opening = f"Continuation {goal.continuations + 1} of {terms.max}. Your goal is not done yet:"
    parts = [
        f"[roost] {opening}",
        terms.text,
        _how_to_finish(terms),
        result.description if result and not result.passed else None,
        readiness.detail if terms.condition.until_ready and readiness.move in ("agent", "person") else None,
        terms.continue_with,
    ]
    return "\n\n".join(filter(None, parts))


def _how_to_finish(terms: GoalSpec) -> str:
    if terms.condition:
        return f"It is done when {terms.condition.description}, which is looked at whenever your turn ends. {_BLOCKED}"
    return f"When it is done, use the goal_done tool or run `roost goal done`. {_BLOCKED}"

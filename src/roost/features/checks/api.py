"""Conditions and their results, as they appear in requests and responses."""

from pydantic import Field

from roost.api.calls import Body
from roost.features.checks.conditions import CheckResult, Condition
from roost.system.clock import clock
from roost.views.goals import CheckResult as CheckResultView


class ConditionBody(Body):
    check: str | None = Field(None, description="A shell command that must succeed.")
    until_ready: bool = Field(False, description="The session's pull request must be ready.")

    @property
    def condition(self) -> Condition:
        return Condition(self.check, self.until_ready)


def result_json(result: CheckResult | None) -> CheckResultView | None:
    return {"status": result.status, "output": result.output, "at": clock.to_wall(result.at)} if result else None

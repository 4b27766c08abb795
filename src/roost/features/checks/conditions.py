"""The evidence that work is done: a command that succeeds, a ready pull request, or both."""

from dataclasses import dataclass
from typing import Literal

from roost.core import outbox
from roost.core.facts import Facts
from roost.core.feature import Effect, EffectFailure
from roost.core.session import Session
from roost.core.text import encodable, quoted
from roost.errors import BadInput

MAX_CHECK = 4096
# The shell's own statuses for a command that it could not find or run.
_UNRUNNABLE = (126, 127)


@dataclass(frozen=True)
class Condition:
    check: str | None = None
    until_ready: bool = False
    passed_over: tuple[str, ...] = ()  # the ids of pull requests that were already merged or closed, which it ignores

    def __bool__(self) -> bool:
        return self.check is not None or self.until_ready

    @property
    def description(self) -> str:
        parts = [f"`{self.check}` succeeds"] if self.check else []
        if self.until_ready:
            parts.append("your pull request is ready to merge")
        return " and ".join(parts)


@dataclass(frozen=True)
class PullReadiness:
    """Whom a session's pull requests wait for. `github` means that they have not been read since the last turn."""

    move: Literal["done", "agent", "ci", "reviewer", "github", "person"]
    detail: str = ""


@dataclass(frozen=True)
class RunCheck(Effect):
    """Run a check in a session's folder. It is cancelled when a turn begins, and is run again after that turn."""

    subject: str  # the goal's or the task's id
    session: str
    command: str
    turn: int  # the number of the latest turn, which has ended


@dataclass(frozen=True)
class CheckResult:
    turn: int
    at: float
    status: int | None  # the exit status, or None if it was killed or never began
    output: str  # only the end of it
    began: bool = True

    @property
    def passed(self) -> bool:
        return self.status == 0

    @property
    def could_run(self) -> bool:
        return self.began and self.status not in _UNRUNNABLE

    @property
    def description(self) -> str:
        ending = "did not finish" if self.status is None else f"exited with status {self.status}"
        output = f"Its output ends:\n{quoted(self.output)}" if self.output.strip() else "It printed nothing."
        return f"The check {ending}. {output}"


def can_check(session: Session) -> bool:
    """Return False while a turn is open or about to begin, since that would make the result stale.

    A check also needs the agent's environment, which cannot be read between the two processes of a restart.
    """
    box, facts = session.outbox, session.facts
    if facts.restart:
        return False
    return not (facts.turn or outbox.next_message(box, facts) or any(message.is_in_flight for message in box.messages))


def result_of(check: RunCheck, result: CheckResult | EffectFailure, now: float) -> CheckResult:
    """Return the check's result. A failure to start it becomes a result that did not begin."""
    if isinstance(result, EffectFailure):
        return CheckResult(check.turn, now, None, result.error.message, began=False)
    return result


def is_current(result: CheckResult | None, facts: Facts) -> bool:
    """Return whether the result still describes the files, which it does until another turn begins."""
    return result is not None and result.turn == facts.turns_ended and not facts.turn


def validate(condition: Condition) -> Condition:
    if (check := condition.check) is None:
        return condition
    if not check.strip() or len(check) > MAX_CHECK or "\0" in check or check != encodable(check):
        hint = f"Give a shell command of up to {MAX_CHECK:,} characters, in UTF-8."
        raise BadInput("bad_check", "the check is empty, too long or not text", hint)
    return condition

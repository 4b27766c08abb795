"""Checks that the token may not read. GitHub still tells their combined state, and that must not be lost."""

from collections.abc import Sequence

from roost.features.pulls.facts import CiCheck
from roost.views.pulls import CheckState

NAME = "a check that the token may not read"
_ADVICE = "A fine-grained token reads only commit statuses and, with Actions: read, workflow runs."


def summary(seen: Sequence[CiCheck], combined: CheckState | None, merge_state: str, url: str) -> list[CiCheck]:
    """One check that stands for them all, unless those that can be seen explain the combined state."""
    # The combined state can count runs that have been superseded, which the state of the merge does not.
    if merge_state in ("clean", "has_hooks"):
        combined = combined and "passed"
    elif merge_state == "unstable":
        combined = combined or "pending"
    if combined is None or any(check.state == combined for check in seen):
        return []
    return [CiCheck("withheld", NAME, combined, url=f"{url}/checks", summary=_ADVICE, log="")]

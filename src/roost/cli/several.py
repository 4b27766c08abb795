"""Runs a command for each of several sessions, so that one refusal does not spare the rest."""

from __future__ import annotations

from roost import RoostError
from roost.cli import output
from roost.cli.arguments import ExitStatus, status_of_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Iterable

EPILOG = (
    "A refusal makes the exit status 1, and the other sessions are still handled. --json prints an object for each."
)


def for_each(names: Iterable[str], args: Namespace, act: Callable[[str], object]) -> int:
    """Call `act`, which prints its own result, once for each name. Return the exit status of the first refusal."""
    status, distinct = ExitStatus.DONE, dict.fromkeys(names)
    for name in distinct:
        try:
            act(name)
        except RoostError as error:
            if args.json:
                output.json({"name": name, **error.as_json()})
            output.error(error, about=name if len(distinct) > 1 else None)
            status = status or status_of_error(error)
    return status

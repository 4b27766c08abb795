"""Whether this daemon should give way to one that a caller would start."""

import os
import sys

from roost.core.versions import order
from roost.operations.context import Runtime, settings_problem
from roost.version import VERSION


def is_outdated(runtime: Runtime, caller_version: str) -> bool:
    """Never for an older caller, nor while broken settings would keep the next daemon from starting."""
    if caller_version == VERSION:
        should_retire = not _is_installed()
    else:
        theirs, ours = order(caller_version), order(VERSION)
        should_retire = theirs > ours or (theirs == ours and not _is_installed())
    return should_retire and not settings_problem(runtime)


def retire(runtime: Runtime) -> None:
    runtime.stopping.set()


def _is_installed() -> bool:
    """Without its files a daemon still answers, but can launch nothing."""
    return os.path.exists(__file__) and os.path.exists(sys.executable)

"""Whether this daemon should give way to one that a caller would start."""

import os
import sys

from roost.core.versions import order
from roost.operations.context import Runtime, settings_problem
from roost.version import VERSION


def is_outdated(runtime: Runtime, offered: str) -> bool:
    """Never for an older caller, nor while broken settings would keep the next daemon from starting."""
    if offered == VERSION:
        is_worse = not _is_installed()
    else:
        theirs, ours = order(offered), order(VERSION)
        is_worse = theirs > ours or (theirs == ours and not _is_installed())
    return is_worse and not settings_problem(runtime)


def retire(runtime: Runtime) -> None:
    runtime.stopping.set()


def _is_installed() -> bool:
    """Without its files a daemon still answers, but can launch nothing."""
    return os.path.exists(__file__) and os.path.exists(sys.executable)

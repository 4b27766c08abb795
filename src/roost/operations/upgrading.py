"""Whether this daemon should give way to one that a caller would start."""

import os
import re
import sys

from roost.operations.context import Runtime, settings_problem
from roost.version import VERSION

_VERSION = re.compile(r"(\d{1,9}(?:\.\d{1,9})*)(?:(a|b|rc)(\d{1,9}))?(?:\.post(\d{1,9}))?(?:\.dev(\d{1,9}))?(?:\+.*)?")
_STAGES = ("a", "b", "rc", None)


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


def order(version: str) -> tuple[tuple[float, ...], ...]:
    """Sorts as Python's packages do. What is no version comes before all."""
    if not (found := _VERSION.fullmatch(version)):
        return ()
    release, stage, number, post, dev = found.groups()
    rank = -1 if dev and not (stage or post) else _STAGES.index(stage)
    numbers = tuple(map(int, re.sub(r"(\.0+)+$", "", release).split(".")))
    return numbers, (rank, int(number or 0), int(post or -1), float(dev or "inf"))


def _is_installed() -> bool:
    """Without its files a daemon still answers, but can launch nothing."""
    return os.path.exists(__file__) and os.path.exists(sys.executable)

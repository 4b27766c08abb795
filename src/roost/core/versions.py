"""Comparing versions of roost."""

import re

_VERSION = re.compile(r"(\d{1,9}(?:\.\d{1,9})*)(?:(a|b|rc)(\d{1,9}))?(?:\.post(\d{1,9}))?(?:\.dev(\d{1,9}))?(?:\+.*)?")
_STAGES = ("a", "b", "rc", None)


def order(version: str) -> tuple[tuple[float, ...], ...]:
    """Sorts as Python's packages do. What is no version comes before all."""
    if not (found := _VERSION.fullmatch(version)):
        return ()
    release, stage, number, post, dev = found.groups()
    rank = -1 if dev and not (stage or post) else _STAGES.index(stage)
    numbers = tuple(map(int, re.sub(r"(\.0+)+$", "", release).split(".")))
    return numbers, (rank, int(number or 0), int(post or -1), float(dev or "inf"))

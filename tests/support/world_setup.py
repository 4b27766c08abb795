"""Making the scratch machine that a test's marks ask for, and closing it."""

from pathlib import Path

import pytest

from support import macos, programs
from support.world import World

FAILED = pytest.StashKey[bool]()


def real_clis(test):
    return {name for mark in test.iter_markers("real_cli") for name in mark.args}


def make(request):
    test, real = request.node, real_clis(request.node)
    warm_start = None if test.get_closest_marker("cold_start") else request.getfixturevalue("warm")
    world = World(programs.only(real), warm_start)
    world.env |= programs.QUICK_START
    if "claude" not in real:
        world.use_stand_in()
    if request.config.getoption("--as-macos") or test.get_closest_marker("as_macos"):
        macos.ask_for(world)
    return world


def went_wrong(world, request):
    return FAILED in request.node.stash or "Traceback" in _log(world)


def close(world, request):
    """End its processes, and fail if its daemon logged a traceback. The files of a failure are kept."""
    log, keep_files = _log(world), went_wrong(world, request)
    world.close(keep_files=keep_files)
    if keep_files:
        print(f"kept: {world.root}")
    assert "Traceback" not in log, log


def _log(world):
    path = Path(world.paths.log)
    return path.read_text() if path.exists() else ""

import os
import shlex
import sys

import pytest
from hypothesis import settings

from roost.agents.claude.demo import STAND_IN
from support import macos, programs, warm_start
from support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=30)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
FAILED = pytest.StashKey[bool]()


def pytest_addoption(parser):
    parser.addoption("--as-macos", action="store_true", help="emulate macOS in each daemon that is not a cold start")
    parser.addoption("--real-github", action="store_true", help="include the tests that read the real GitHub")


def pytest_collection_modifyitems(config, items):
    """These are left out and not skipped, since a skip fails in CI."""
    applies = {"linux": sys.platform == "linux", "real_github": config.getoption("--real-github")}
    if left_out := {item for item in items if not all(applies.get(mark.name, True) for mark in item.iter_markers())}:
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"nothing may be skipped in CI: {report.longrepr}"
    item.stash[FAILED] = item.stash.get(FAILED, False) or report.failed
    return report


@pytest.fixture(scope="session")
def warm():
    with warm_start.serving() as server:
        yield server


@pytest.fixture
def bare(request):
    """A scratch machine with tmux, and whichever agents are installed."""
    is_cold = request.node.get_closest_marker("cold_start")
    world = World(programs.installed(), None if is_cold else request.getfixturevalue("warm"))
    world.env |= programs.QUICK_START
    if request.config.getoption("--as-macos") or request.node.get_closest_marker("as_macos"):
        macos.ask_for(world)
    yield world
    log = world.root / "roost" / "daemon.log"
    errors = log.exists() and "Traceback" in (logged := log.read_text())
    world.close(keep_files=request.node.stash.get(FAILED, False) or errors)
    print(f"kept: {world.root}")
    assert not errors, logged


@pytest.fixture
def w(bare):
    """A scratch machine with the real Claude Code."""
    if "claude" not in programs.installed():
        pytest.skip("Claude Code is not installed: `make test` installs it when npm is there")
    return bare


@pytest.fixture
def stand_in(bare):
    """A scratch machine whose `claude` is the stand-in."""
    bare.script("claude", f'exec {shlex.join(STAND_IN)} "$@"')
    return bare

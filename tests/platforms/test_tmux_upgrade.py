"""tmux is upgraded or downgraded while its server runs.

The other version is the program in ROOST_TEST_OTHER_TMUX, or else a script that fails as 3.6a and 3.3a were seen to.
"""

import os
import shlex
import shutil

import pytest

from support.model_steps import say

TMUX = shutil.which("tmux")
NEWER = f"""case "$*" in
  -V) echo tmux 9.9 ;;
  *attach-session*) echo 'open terminal failed: not a terminal' >&2; exit 1 ;;
  *) exec {TMUX} "$@" ;;
esac"""
OLDER = """[ "$1" = -V ] && echo tmux 3.2 && exit; echo 'server exited unexpectedly' >&2; exit 1"""
if other := os.environ.get("ROOST_TEST_OTHER_TMUX"):
    NEWER = f'exec {shlex.quote(other)} "$@"'


@pytest.fixture
def a(world):
    """An agent whose server runs a program that the upgrade will replace."""
    (world.bin / "tmux").unlink()
    shutil.copy(TMUX, world.bin / "tmux")
    return world.claude()


def tmux_check(world):
    [check] = (check for check in world.client.doctor() if check["name"] == "tmux")
    return check


@pytest.mark.parametrize("other", [NEWER, OLDER], ids=["newer", "older"])
def test_sessions_can_still_be_driven_attached_to_and_started(world, a, other):
    world.script("tmux", other)
    world.roost("daemon", "restart")
    assert a.answer_to(world.play("p", say("Still here"))) == "Still here"
    assert world.claude("b").is_("idle")
    terminal = world.run_in_terminal(["roost", "attach", "a"], tmux=TMUX)
    terminal.sees("Still here")
    terminal.sees("Ctrl-Q goes back")
    assert (check := tmux_check(world))["ok"] and "the running server" in check["detail"]


def test_doctor_says_when_no_program_of_the_servers_version_is_left(world, a):
    world.script("tmux", NEWER)
    shutil.rmtree(world.root / "roost" / "libexec")
    check = tmux_check(world)
    assert (check["ok"], "roost resume" in check["hint"]) == (False, True)

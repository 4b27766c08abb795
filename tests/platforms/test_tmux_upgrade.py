"""tmux is upgraded or downgraded while its server runs.

The other version is the program in ROOST_TEST_OTHER_TMUX, or else a script that fails as 3.6a and 3.3a were seen to.
"""

import os
import shlex
import shutil

import pytest

from support.plays import say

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
def a(stand_in):
    """An agent whose server runs a program that the upgrade will replace."""
    stand_in.keep_only("claude")
    (stand_in.bin / "tmux").unlink()
    shutil.copy(TMUX, stand_in.bin / "tmux")
    return stand_in.claude()


def tmux_check(world):
    [check] = (check for check in world.client.doctor() if check["name"] == "tmux")
    return check


@pytest.mark.parametrize("other", [NEWER, OLDER], ids=["newer", "older"])
def test_sessions_can_still_be_driven_attached_to_and_started(stand_in, a, other):
    stand_in.script("tmux", other)
    stand_in.roost("daemon", "restart")
    assert a.answer_to(stand_in.play("p", say("Still here"))) == "Still here"
    assert stand_in.claude("b").is_("idle")
    terminal = stand_in.run_in_terminal(["roost", "attach", "a"], tmux=TMUX)
    terminal.sees("Still here")
    terminal.sees("Ctrl-Q goes back")
    assert (check := tmux_check(stand_in))["ok"] and "the running server" in check["detail"]


def test_doctor_says_when_no_program_of_the_servers_version_is_left(stand_in, a):
    stand_in.script("tmux", NEWER)
    shutil.rmtree(stand_in.root / "roost" / "libexec")
    check = tmux_check(stand_in)
    assert (check["ok"], "roost resume" in check["hint"]) == (False, True)

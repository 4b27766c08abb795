"""Attaching, from inside a tmux of the person's own."""

import re
import shlex
import signal

import psutil
import pytest

from roost.agents.claude.demo import STAND_IN
from support.plays import bash, call, say
from support.world import until


def test_attach_shows_the_way_back_and_marks_the_answer_seen(w):
    a = w.claude()
    a.send(w.play("p", say("Read me")))
    a.becomes("idle", "finished", seen=False, move="you")
    terminal = w.terminal("attach", "a")
    terminal.sees("Read me")
    terminal.sees("Ctrl-Q goes back")
    a.becomes("idle", "finished", seen=True, move="nobody", attached=True)
    terminal.keys("C-q")
    terminal.sees("back with status 0")
    a.becomes("idle", attached=False)


def test_shift_enter_makes_a_new_line(w):
    a = w.claude()
    terminal = w.terminal("attach", "a")
    terminal.sees("Ctrl-Q")
    for keys, shown in (("one", "one"), ("\x1b[13;2u", "one"), ("two", "two")):
        terminal.keys("-l", keys)
        terminal.sees(shown)
    terminal.keys("Enter")
    w.hears("one\ntwo")
    assert len(a.turns()) == 1


def test_the_wheel_scrolls_back(w):
    a = w.claude()
    a.answer_to(w.play("p", say("\n\n".join(f"row {n}." for n in range(60)))))
    terminal = w.terminal("attach", "a")
    terminal.sees("row 59.")
    assert "row 5." not in terminal.screen()
    until(lambda: terminal.keys("-l", "\x1b[<64;20;10M" * 3) or "row 5." in terminal.screen(), terminal.screen)


def test_an_exit_gives_the_terminal_back(w):
    a = w.claude()
    terminal = w.terminal("attach", "a")
    terminal.sees("Ctrl-Q")
    a.type("/exit")
    terminal.sees("back with status 0")
    a.becomes("exited")
    assert w.refusal("attach", "a", status=5)["code"] == "session_exited"


@pytest.mark.parametrize("victim", ["the agent", "its shell"])
def test_a_death_under_a_viewer_spares_the_other_sessions(bare, victim):
    """The agent has asked to be told of focus, and has no time to take that back."""
    bare.script("claude", rf"""printf '\033[?1004h'; exec {shlex.join(STAND_IN)} "$@" """)
    other = bare.claude("other")
    for name in "abc":  # tmux 3.3 crashes four times in five
        a = bare.claude(name)
        terminal = bare.terminal("attach", name)
        terminal.sees("Ctrl-Q")
        agent = psutil.Process(a["pid"])
        (agent if victim == "the agent" else agent.parent()).send_signal(signal.SIGKILL)
        terminal.sees("back with status")
        assert other.tmux("display", "-p", "-t", other.pane, "#{pane_dead}") == "0\n"


def test_new_can_attach_at_once(w):
    w.terminal("new", str(w.folder("work/a")), "--attach").sees("roost: a ")


def test_attaching_needs_a_terminal(w):
    w.claude()
    assert "needs a terminal" in w.roost("attach", "a", status=1).stderr


def test_next_goes_to_whoever_has_waited_longest(w):
    assert w.refusal("next")["code"] == "nobody_waiting"
    agents = [w.claude(name) for name in ("late", "early", "resting")]
    for agent in (agents[1], agents[0]):
        agent.send(w.play("p", call(bash("touch made"))))
        agent.becomes("needs_input")
    assert [session["name"] for session in w.json("ls")] == ["early", "late", "resting"]
    assert w.roost("status-line").stdout == "2 need you, 1 idle\n"
    w.terminal("next").sees("roost: early ")


def test_tmux_has_no_prefix_and_no_menu_that_switches_or_kills(w):
    a = w.claude()
    w.claude("b")
    terminal = w.terminal("attach", "a")
    terminal.sees("Ctrl-Q")
    terminal.keys("C-b", ")", "meant for a")
    a.sees("meant for a")
    bound = a.tmux("list-keys", "-T", "root")
    assert re.findall(r"\S+Status\S*|display-menu|switch-client", bound) == []

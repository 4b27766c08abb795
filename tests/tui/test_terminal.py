"""Bare `roost`, as a shell runs it."""

import re

import psutil
import pytest

from support.model_steps import bash, call


def test_it_attaches_comes_back_and_gives_the_terminal_back(world):
    a = world.claude()
    terminal = world.terminal()
    terminal.sees("enter attach")
    terminal.keys("Enter")
    terminal.sees("Ctrl-Q goes back")
    terminal.keys("typed here")
    a.sees("typed here")
    terminal.keys("C-q")
    terminal.sees("enter attach")
    psutil.Process(int(terminal.tmux("display", "-p", "#{pane_pid}"))).children()[0].terminate()
    terminal.sees("back with status 143")
    assert terminal.tmux("display", "-p", "#{cursor_flag} #{alternate_on} #{mouse_any_flag}") == "1 0 0\n"


def test_no_color_means_no_colour(world):
    world.claude().send(world.play("p", call(bash("touch made"))))
    for env, is_coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        world.env |= env
        terminal = world.terminal()
        terminal.sees("y allow")
        assert bool(re.search(r"[\[;]([349][0-8]|10\d)[;m]", terminal.tmux("capture-pane", "-p", "-e"))) == is_coloured
        terminal.keys("C-c")
        terminal.sees("back with status 130")


@pytest.mark.cold_start
def test_in_a_pipe_it_prints_ls_and_never_loads_the_board(world):
    world.claude()
    done = world.roost(env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.stdout.split()[:2] == ["NAME", "STATUS"]
    assert "roost.cli.output" in done.stderr
    assert not re.search(r"textual|rich|roost\.tui", done.stderr)


def test_a_daemon_that_cannot_start_is_an_error_like_any_other(world):
    world.configure("not [valid")
    terminal = world.terminal()
    terminal.sees("back with status 1")
    assert "config.toml" in terminal.screen()

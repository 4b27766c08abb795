"""What a launch from the board is given."""

import asyncio

import pytest

from roost.errors import RoostError
from roost.system import login


@pytest.fixture
def with_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/sh")

    def environment(profile):
        (tmp_path / ".profile").write_text(profile + "\n")
        return asyncio.run(login.environment())

    return environment


def test_what_only_an_interactive_shell_sets_is_there(with_profile):
    assert with_profile("case $- in *i*) export MINE='é\n=';; esac")["MINE"] == "é\n="


def test_a_shell_that_becomes_something_else_when_interactive_is_asked_again(with_profile):
    assert with_profile("export MINE=1; case $- in *i*) exec true;; esac")["MINE"] == "1"


def test_a_profile_that_fails_is_quoted(with_profile):
    with pytest.raises(RoostError, match="login shell: no such theme"):
        with_profile("echo no such theme >&2; exec false")

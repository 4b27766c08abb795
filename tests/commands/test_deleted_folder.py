"""The folder that a command runs in has been deleted."""

import subprocess

import pytest

from roost import Client, RoostError


@pytest.fixture
def world(world, monkeypatch):
    monkeypatch.chdir(folder := world.folder("gone"))
    folder.rmdir()
    return world


def roost(world, *words, **env):
    done = subprocess.run([world.bin / "roost", *words], env=world.env | env, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, "[bad_folder] the current folder has been deleted" in done.stderr


def test_a_relative_path_is_refused_with_the_cause(world):
    for words in (["new"], ["new", "../work"], ["new", "--host", "box"], ["run", "hello"]):
        assert roost(world, *words) == (1, True)
    assert roost(world, "ls", ROOST_HOME="relative") == (1, True)
    for call in (world.client.new, lambda: world.client.run("hello"), lambda: Client({"ROOST_HOME": "relative"})):
        with pytest.raises(RoostError, match="the current folder has been deleted"):
            call()


@pytest.mark.cold_start
def test_a_daemon_starts_there_and_a_full_path_works(world):
    assert roost(world, "new", str(world.folder("work/a"))) == (0, False)

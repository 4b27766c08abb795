"""Checks, as real processes."""

import asyncio
import os

import psutil
import pytest

from roost.system import checks
from support.world import is_running, until


def run(command, folder, limit=60):
    return asyncio.run(checks.run(command, str(folder), os.environ, limit))


def assert_ended(pids):
    for pid in map(int, pids.split()):
        until(lambda: not psutil.pid_exists(pid) or not is_running(psutil.Process(pid)))  # noqa: B023


def test_it_gives_the_status_and_both_streams(tmp_path):
    assert run("pwd; printf 'caf\\351' >&2; cat; exit 3", tmp_path) == checks.CheckOutput(3, f"{tmp_path}\ncaf\ufffd")


def test_one_that_hangs_is_ended_with_its_children(tmp_path):
    leaver = "perl -e 'setpgrp; sleep 600'"  # macOS has no setsid
    ended = run(f"trap '' TERM; {leaver} & echo $! >pids; (sleep 600 & echo $! >>pids); sleep 600", tmp_path, 2)
    assert (ended.status, "ended it after 2 seconds" in ended.tail) == (None, True)
    assert_ended((tmp_path / "pids").read_text())


def test_a_server_that_it_leaves_behind_neither_holds_it_nor_survives(tmp_path):
    ended = run("sleep 600 & echo $!", tmp_path, limit=600)
    assert ended.status == 0
    assert_ended(ended.tail)


def test_a_long_output_keeps_its_end_and_a_flood_is_ended(tmp_path):
    long = run("seq 100000", tmp_path)
    assert (long.status, long.tail[:6], long.tail[-7:], len(long.tail)) == (0, "[cut] ", "100000\n", 4006)
    assert run("yes", tmp_path).tail.endswith("[roost ended it after 256 MiB of output]")


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        run("true", tmp_path / "gone")

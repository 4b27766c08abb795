"""Recordings of the real Claude Code, and traces from bug reports, through the adapter and the fold."""

import json
from pathlib import Path

import pytest

from support import recordings

TRACES = sorted((Path(__file__).parent.parent / "traces").glob("*.jsonl"))


def expectations(file):
    rows = (line for line in (recordings.FOLDER / file).read_text().splitlines() if line and line[0] != "#")
    return dict(row.split(": ", 1) for row in rows)


TIMELINES, WITHOUT_STATUS = expectations("timelines.txt"), expectations("timelines-without-status.txt")


def test_every_recording_has_a_timeline():
    assert TIMELINES.keys() == {path.stem for path in recordings.FOLDER.glob("*.jsonl")}


@pytest.mark.parametrize("name", TIMELINES)
def test_a_recording_gives_its_timeline_and_feed(name):
    assert recordings.timeline(name) == TIMELINES[name]


@pytest.mark.parametrize("name", WITHOUT_STATUS)
def test_a_recording_without_its_status_file(name):
    assert recordings.timeline(name, without=["status"]) == WITHOUT_STATUS[name]


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_a_trace_replays_to_the_states_on_its_last_line(path):
    lines = list(map(json.loads, path.read_text().splitlines()))
    assert recordings.states(lines) == lines[-1]["data"]["states"]

"""The committed page is what its sources give."""

import os
import subprocess
import sys

import pytest

from roost.web.server import STATIC
from web.browsing import SOURCES

pytestmark = pytest.mark.usefixtures("node_packages")


def npm(*words):
    env = os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(["npm", "run", "--silent", *words], cwd=SOURCES, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_assets_match_their_sources(tmp_path):
    npm("build", "--", tmp_path)
    built, committed = ({path.name: path.read_bytes() for path in folder.iterdir()} for folder in (tmp_path, STATIC))
    stale = sorted(name for name in built | committed if built.get(name) != committed.get(name))
    assert not stale, "run `make web`"


def test_the_sources_are_formatted_and_fit_the_types_of_the_api():
    npm("check")

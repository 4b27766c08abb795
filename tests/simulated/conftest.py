import logging
import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest

from support.simulation import Simulation


@pytest.fixture
def sim(monkeypatch, caplog):
    """A running daemon in this process, with scripted agents and a simulated clock."""
    # Not under $TMPDIR, which on macOS alone takes half of what a socket's path may be.
    with tempfile.TemporaryDirectory(prefix="roost-", dir="/tmp") as root:
        simulation = Simulation(Path(root).resolve(), monkeypatch)
        with mock.patch.dict(os.environ, simulation.env, clear=True):
            simulation.start_daemon()
            yield simulation
            simulation.stop_daemon()
            simulation.loop.close()
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]

from pathlib import Path

import pytest

from support import far as far_away
from support import programs


@pytest.fixture
def far(bare):
    """Another machine, which ssh knows as `box`."""
    if obstacle := far_away.obstacle():
        pytest.skip(obstacle)
    machine = far_away.Far(programs.installed())
    machine.joining = ("host", "add", "box", "box", "--", "-F", str(machine.ssh_config))
    yield machine
    logged = log.read_text() if (log := Path(machine.paths.log)).exists() else ""
    machine.close()
    assert "Traceback" not in logged, logged


@pytest.fixture
def box(bare, far):
    """That machine, as a host of this one."""
    bare.roost(*far.joining)
    return far

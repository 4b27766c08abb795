import pytest

from support import far as far_away
from support import programs, worlds


@pytest.fixture
def far(world, warm, request):
    """Another machine, which ssh knows as `box`. It has the same agents as this one."""
    if obstacle := far_away.obstacle():
        pytest.skip(obstacle)
    real = worlds.real_clis(request.node)
    machine = far_away.Far(programs.only(real), None if request.node.get_closest_marker("cold_start") else warm)
    if "claude" not in real:
        machine.use_stand_in()
    machine.joining = ("host", "add", "box", "box", "--", "-F", str(machine.ssh_config))
    yield machine
    worlds.close(machine, request)


@pytest.fixture
def box(world, far):
    """That machine, as a host of this one."""
    world.roost(*far.joining)
    return far

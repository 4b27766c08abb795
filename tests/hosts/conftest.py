import pytest

from support import programs, remote_machine, world_setup


@pytest.fixture
def far(world, warm, request):
    """Another machine, which ssh knows as `box`. It has the same agents as this one."""
    if obstacle := remote_machine.obstacle():
        pytest.skip(obstacle)
    real = world_setup.real_clis(request.node)
    machine = remote_machine.RemoteMachine(
        programs.only(real), None if request.node.get_closest_marker("cold_start") else warm
    )
    if "claude" not in real:
        machine.use_stand_in()
    machine.joining = ("host", "add", "box", "box", "--", "-F", str(machine.ssh_config))
    yield machine
    world_setup.close(machine, request)


@pytest.fixture
def box(world, far):
    """That machine, as a host of this one."""
    world.roost(*far.joining)
    return far

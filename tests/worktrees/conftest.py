import tempfile
from pathlib import Path

import pytest

from support.projects import new_checkout
from support.world import World


@pytest.fixture(scope="package")
def shared_world(warm):
    world = World({}, warm)
    world.use_stand_in()
    world.configure(f'trusted_folders = ["{world.root}/work"]\n[alerts]\ndesktop = false\n')
    yield world
    logged = Path(world.paths.log).read_text()
    world.close()
    assert "Traceback" not in logged, logged


@pytest.fixture
def repo(shared_world):
    """A trusted repository with a remote. One daemon serves the whole folder."""
    folder = Path(tempfile.mkdtemp(dir=shared_world.folder("work")))
    checkout = new_checkout(folder / "widgets é")
    checkout.commit("app.py", "".join(f"line {number}\n" for number in range(20)))
    checkout.remote("origin", "elsewhere:")
    checkout.git("push", "--set-upstream", "origin", "main")
    checkout.world, checkout.name = shared_world, folder.name.replace("_", "x")
    return checkout

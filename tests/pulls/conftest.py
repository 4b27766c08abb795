import tempfile
from pathlib import Path

import pytest

from support.github import schema
from support.github.server import GitHub
from support.projects import Project, new_checkout, use_stand_in
from support.world import World


@pytest.fixture
def github():
    if not schema.FILE.exists():
        pytest.skip("GitHub's schema is not installed: `make test` installs it when npm is there")
    server = GitHub()
    yield server
    server.close()


@pytest.fixture
def world(bare):
    """A scratch machine whose Claude Code is the stand-in."""
    bare.keep_only()
    use_stand_in(bare)
    return bare


@pytest.fixture
def project(github, world):
    return Project(world, github)


@pytest.fixture
def real_project(github, w):
    return Project(w, github)


@pytest.fixture(scope="module")
def shared_world(warm):
    world = World({}, warm)
    use_stand_in(world)
    world.configure(f'trusted_folders = ["{world.root}/work"]\n[alerts]\ndesktop = false\n')
    yield world
    logged = Path(world.paths.log).read_text()
    world.close()
    assert "Traceback" not in logged, logged


@pytest.fixture
def repo(shared_world):
    """A trusted repository with a remote. One daemon serves the whole module."""
    folder = Path(tempfile.mkdtemp(dir=shared_world.folder("work")))
    checkout = new_checkout(folder / "widgets é")
    checkout.commit("app.py", "".join(f"line {number}\n" for number in range(20)))
    checkout.remote("origin", "elsewhere:")
    checkout.git("push", "--set-upstream", "origin", "main")
    checkout.world, checkout.name = shared_world, folder.name.replace("_", "x")
    return checkout

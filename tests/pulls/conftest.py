import pytest

from support.github import schema
from support.github.server import GitHub
from support.projects import Project, use_stand_in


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
    use_stand_in(bare)
    return bare


@pytest.fixture
def project(github, world):
    return Project(world, github)


@pytest.fixture
def real_project(github, w):
    return Project(w, github)

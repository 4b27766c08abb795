import pytest

from support.github import schema
from support.github.server import GitHub
from support.projects import Project


@pytest.fixture
def github():
    if not schema.FILE.exists():
        pytest.skip("GitHub's schema is not installed: `make test` installs it when npm is there")
    server = GitHub()
    yield server
    server.close()


@pytest.fixture
def project(github, world):
    return Project(world, github)

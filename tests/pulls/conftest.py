import asyncio
import os

import pytest

from support.github import schema
from support.github.server import GitHub
from support.github.watcher import Watcher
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


@pytest.fixture
def watcher(github, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with asyncio.Runner() as runner:
        yield (made := Watcher(github, runner))
        runner.run(made.access.close())


@pytest.fixture
def widgets(github):
    return github.repository("acme/widgets")

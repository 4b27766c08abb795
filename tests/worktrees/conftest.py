import pytest

from support.projects import published_checkout


@pytest.fixture
def repo(sim):
    """A trusted repository with a remote. git is real, and the sessions in it are simulated."""
    return published_checkout(sim)

"""A request that is sent again with its key starts nothing twice."""

import pytest

from roost import RoostError
from support.projects import use_stand_in


@pytest.fixture
def client(bare):
    use_stand_in(bare)
    return bare.client


def test_a_goal_is_started_once_even_after_it_has_ended_and_the_daemon_has_died(bare, client):
    client.new(bare.folder("a"), trust=True)
    first = client.goal_start("a", "Make it pass", key="k")
    client.goal_stop("a")
    bare.kill_daemon()
    again = client.goal_start("a", "Make it pass", key="k")
    assert (again["started_at"], again["state"]) == (pytest.approx(first["started_at"], abs=0.01, rel=0), "stopped")
    with pytest.raises(RoostError, match="used for another request"):
        client.goal_start("a", "Make it fast", key="k")
    assert client.goal_start("a", "Make it pass", key="other")["state"] == "active"

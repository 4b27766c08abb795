"""`roost wait` on a real screen. Its other tests are in tests/simulated."""

import pytest

from support.model_steps import say
from support.world import throughout


@pytest.mark.real_cli("claude")
def test_output_matches_the_rendered_screen(world):
    a = world.claude()
    waiter = world.spawn("wait", "a", "--output", r"passed \d+ tests$")
    throughout(lambda: waiter.poll() is None, "nothing matches yet")
    a.send(world.play("p", say("**passed** 12 tests")))
    assert waiter.wait() == 0

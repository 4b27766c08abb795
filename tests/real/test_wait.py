"""`roost wait` on a real screen. Its other tests are in tests/simulated."""

from support.plays import say
from support.world import throughout


def test_output_matches_the_rendered_screen(w):
    a = w.claude()
    waiter = w.spawn("wait", "a", "--output", r"passed \d+ tests$")
    throughout(lambda: waiter.poll() is None, "nothing matches yet")
    a.send(w.play("p", say("**passed** 12 tests")))
    assert waiter.wait() == 0

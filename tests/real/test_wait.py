"""`roost wait`."""

from support.plays import THINKING, bash, call, gate, say
from support.world import throughout


def test_an_idle_with_messages_on_their_way_does_not_count(w):
    a = w.claude()
    for number in range(3):
        a.send(w.play(f"p{number}", say(f"Answer {number}")))
    assert w.json("wait", "a")[0]["last_answer"] == "Answer 2"


def test_all_or_any_of_several(w):
    a, b = w.claude("a", allow="Bash"), w.claude("b")
    a.send(w.play("p", call(bash(gate("tool")))))
    both = w.spawn("wait", "a", "b")
    assert [session["name"] for session in w.json("wait", "a", "b", "--any")] == [b.name]
    throughout(lambda: both.poll() is None, "the wait for both goes on")
    a.open("tool")
    assert both.wait() == 0


def test_the_exit_status_is_the_state_unless_that_was_asked_for(w):
    a = w.claude()
    a.send(w.play("p", call(bash("touch made"))))
    w.roost("wait", "a", status=3)
    w.roost("wait", "a", "--until", "idle,needs_input")
    assert w.refusal("wait", "a", "--until", "idle", "--timeout", "0.1", status=124)["code"] == "timeout"
    w.client.stop("a")
    w.roost("wait", "a", "--until", "idle", status=5)
    w.roost("wait", "a", "--until", "exited")
    assert "is not a state" in w.roost("wait", "a", "--until", "done", status=2).stderr


def test_output_matches_the_rendered_screen(w):
    a = w.claude()
    waiter = w.spawn("wait", "a", "--output", r"passed \d+ tests$")
    throughout(lambda: waiter.poll() is None, "nothing matches yet")
    a.send(w.play("p", say("**passed** 12 tests")))
    assert waiter.wait() == 0


def test_no_pattern_stalls_the_daemon(w):
    a = w.claude()
    a.send("a" * 100 + "! " + w.play("p", THINKING))
    a.becomes("working")
    a.sees("a" * 100)
    # It must match no word, since Claude's spinner shows one at random.
    w.roost("wait", "a", "--output", "(a+)+!!", "--timeout", "0.5", status=124)
    for pattern in ("(", r"(a)\1", "(((a{999}){999}){999})"):
        assert w.refusal("wait", "a", "--output", pattern)["code"] == "bad_pattern"
    assert a["state"] == "working"

"""`roost wait`."""


def test_an_idle_with_messages_on_their_way_does_not_count(sim):
    a = sim.agent()
    for number in range(3):
        a.send(f"Prompt {number}")
    with sim.meanwhile(lambda: [a.finishes(f"Answer {number}") for number in range(3)]):
        assert sim.json("wait", "a")[0]["last_answer"] == "Answer 2"


def test_all_or_any_of_several(sim):
    a, b = sim.agent("a"), sim.agent("b")
    a.send("Work")
    assert [session["name"] for session in sim.json("wait", "a", "b", "--any")] == [b.name]
    with sim.meanwhile(a.finishes):
        assert [session["state"] for session in sim.json("wait", "a", "b")] == ["idle", "idle"]


def test_the_exit_status_is_the_state_unless_that_was_asked_for(sim):
    a = sim.agent()
    a.send("Work")
    a.asks("touch made")
    sim.roost("wait", "a", status=3)
    sim.roost("wait", "a", "--until", "idle,needs_input")
    assert sim.refusal("wait", "a", "--until", "idle", "--timeout", "5m", status=124)["code"] == "timeout"
    sim.client.stop("a")
    sim.roost("wait", "a", "--until", "idle", status=5)
    sim.roost("wait", "a", "--until", "exited")
    assert "is not a state" in sim.roost("wait", "a", "--until", "done", status=2).stderr


def test_no_pattern_stalls_the_daemon(sim):
    a = sim.agent()
    a.screen = "a" * 100 + "! "
    a.send("Work")
    sim.roost("wait", "a", "--output", "a{100}!")
    sim.roost("wait", "a", "--output", "(a+)+!!", "--timeout", "5", status=124)
    for pattern in ("(", r"(a)\1", "(((a{999}){999}){999})"):
        assert sim.refusal("wait", "a", "--output", pattern)["code"] == "bad_pattern"
    assert a["state"] == "working"

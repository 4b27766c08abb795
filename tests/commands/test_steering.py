"""Steering and interrupting at a real terminal."""

from support.model_steps import THINKING, bash, call, gate, say
from support.world import until


def test_a_steer_waits_for_a_draft_and_then_joins_the_turn(world):
    a = world.claude(allow="Bash")
    a.send(world.play("p", call(bash(gate("tool"))), say("Steered")))
    a.enters("tool")
    a.draft("half a thought")
    steer = world.spawn("send", "a", "use the heron", "--steer", "--wait")
    until(lambda: (a["hold"] or {}).get("reason") == "draft", a.report)
    a.keys("C-u")
    a.sees("Queued: use the heron")
    a.open("tool")
    assert steer.communicate()[0] == "Steered\n"
    assert world.heard().split() == ["play:p", "use", "the", "heron"]


def test_an_interrupt_also_ends_the_turns_that_steers_begin(world):
    a = world.claude()
    a.send(world.play("p", THINKING))
    world.hears("play:p")
    steers = [a.send(world.play(name, THINKING), steer=True)["id"] for name in "qr"]
    a.sees("Queued: play:r")
    assert world.json("interrupt", "a")["state"] == "idle"
    assert [world.client.message(id)["outcome"] for id in steers] == ["interrupted"] * 2

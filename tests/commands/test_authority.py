"""What an agent may do with roost."""

import psutil
import pytest

from support.model_steps import bash, call, say
from support.world import until


def inside(world, name):
    """The environment of the commands that a session runs."""
    return psutil.Process(world.client.show(name)["pid"]).environ()


@pytest.mark.real_cli("claude")
def test_an_agent_starts_and_drives_a_session_in_a_new_folder(world):
    a = world.claude(allow="Bash")
    (a.folder / "prompt").write_text(world.play("child", say("From the child")))
    steps = f"roost new {world.folder('new')} --name child --trust && roost send child - --wait <prompt >answer"
    a.answer_to(world.play("p", call(bash(steps)), say("Done")))
    assert (a.folder / "answer").read_text() == "From the child\n"
    child = world.client.show("child")
    assert child["parent"] == "a"
    assert world.client.outbox("child", all=True)[0]["sender"] == "session:a"
    assert "manual" in psutil.Process(child["pid"]).cmdline()
    world.roost("rm", "child", "--force", env=inside(world, "a"))


def test_an_agent_drives_no_other_and_answers_nothing(world):
    a, b = world.claude("a"), world.claude("b")
    for agent in (a, b):
        agent.send(world.play("p", call(bash("touch made"))))
    forbidden = [
        *(["answer", agent.ask()["id"], "allow"] for agent in (a, b)),
        *([verb, name] for verb in ("stop", "interrupt", "dismiss", "attach") for name in "ab"),
        ["send", "b", "hello"],
        ["rm", "b", "--force"],
        ["daemon", "stop"],
    ]
    assert {world.refusal(*args, env=inside(world, "a"))["code"] for args in forbidden} == {"forbidden"}
    assert len(world.json("ls", env=inside(world, "a"))) == len(world.client.feed()) == 2
    stale = inside(world, "a")
    world.client.stop("a")
    assert world.refusal("answer", b.ask()["id"], "allow", env=stale)["code"] == "bad_token"


def test_number_and_depth_are_capped(world):
    world.configure("[limits]\nsessions = 1\ndepth = 1")
    folder = str(world.claude().folder)
    world.roost("new", folder, "--name", "child", env=inside(world, "a"))
    assert "1 more sessions" in world.refusal("new", folder, env=inside(world, "a"))["message"]
    assert "1 deep" in world.refusal("new", folder, env=inside(world, "child"))["message"]


@pytest.mark.parametrize(("verb", "sessions"), [("allow", 2), ("deny", 1)])
def test_arguments_from_an_agent_go_to_the_person_first(world, verb, sessions):
    a = world.claude(allow="Bash")
    a.send(world.play("p", call(bash("roost new -- --allowedTools Bash; touch ended"))))
    ask = a.ask()
    assert "--allowedTools Bash" in ask["detail"]
    assert len(world.client.ls()) == 1
    world.client.answer(ask["id"], verb)
    until((a.folder / "ended").exists)
    assert len(world.client.ls()) == sessions

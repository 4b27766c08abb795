"""What an agent may do with roost."""

import psutil
import pytest

from support.plays import bash, call, say
from support.world import until


def inside(w, name):
    """The environment of the commands that a session runs."""
    return psutil.Process(w.client.show(name)["pid"]).environ()


def test_an_agent_starts_and_drives_a_session_in_a_new_folder(w):
    a = w.claude(allow="Bash")
    (a.folder / "prompt").write_text(w.play("child", say("From the child")))
    steps = f"roost new {w.folder('new')} --name child --trust && roost send child - --wait <prompt >answer"
    a.answer_to(w.play("p", call(bash(steps)), say("Done")))
    assert (a.folder / "answer").read_text() == "From the child\n"
    child = w.client.show("child")
    assert child["parent"] == "a"
    assert w.client.outbox("child", all=True)[0]["sender"] == "session:a"
    assert "manual" in psutil.Process(child["pid"]).cmdline()
    w.roost("rm", "child", "--force", env=inside(w, "a"))


def test_an_agent_drives_no_other_and_answers_nothing(w):
    a, b = w.claude("a"), w.claude("b")
    for agent in (a, b):
        agent.send(w.play("p", call(bash("touch made"))))
    forbidden = [
        *(["answer", agent.ask()["id"], "allow"] for agent in (a, b)),
        *([verb, name] for verb in ("stop", "interrupt", "dismiss", "attach") for name in "ab"),
        ["send", "b", "hello"],
        ["rm", "b", "--force"],
        ["daemon", "stop"],
    ]
    assert {w.refusal(*args, env=inside(w, "a"))["code"] for args in forbidden} == {"forbidden"}
    assert len(w.json("ls", env=inside(w, "a"))) == len(w.client.feed()) == 2
    stale = inside(w, "a")
    w.client.stop("a")
    assert w.refusal("answer", b.ask()["id"], "allow", env=stale)["code"] == "bad_token"


def test_number_and_depth_are_capped(w):
    w.configure("[limits]\nsessions = 1\ndepth = 1")
    folder = str(w.claude().folder)
    w.roost("new", folder, "--name", "child", env=inside(w, "a"))
    assert "1 more sessions" in w.refusal("new", folder, env=inside(w, "a"))["message"]
    assert "1 deep" in w.refusal("new", folder, env=inside(w, "child"))["message"]


@pytest.mark.parametrize(("verb", "sessions"), [("allow", 2), ("deny", 1)])
def test_arguments_from_an_agent_go_to_the_person_first(w, verb, sessions):
    a = w.claude(allow="Bash")
    a.send(w.play("p", call(bash("roost new -- --allowedTools Bash; touch ended"))))
    ask = a.ask()
    assert "--allowedTools Bash" in ask["detail"]
    assert len(w.client.ls()) == 1
    w.client.answer(ask["id"], verb)
    until((a.folder / "ended").exists)
    assert len(w.client.ls()) == sessions

"""Choosing a model, and changing a session's arguments."""

import pytest

from roost import agents
from roost.agents.codex import arguments as codex
from roost.agents.described import DescribedAgent
from roost.errors import RoostError
from roost.operations.arguments import ArgumentChange, with_model


def test_a_model_replaces_those_of_the_profile_and_the_arguments(sim):
    sim.configure('[profiles.cheap]\nargs = ["-m", "tiny", "--effort", "low"]\n')
    sim.roost("new", str(sim.folder("a")), "--profile", "cheap", "--model", "large", "--", "--model=small", "hello")
    assert sim.last_launched().args == ["--effort", "low", "hello", "--model", "large"]


@pytest.mark.parametrize("model", ["", " ", "--yolo", "two\nlines", "x" * 501])
def test_a_model_cannot_be_a_flag_or_nonsense(sim, model):
    assert "cannot be a model's name" in sim.refusal("new", str(sim.folder("a")), f"--model={model}")["message"]


def test_a_described_agent_takes_a_model_only_if_it_says_how():
    assert with_model(DescribedAgent("x", 'command = "x"\nmodel_flags = "--llm"', "x.toml"), [], "m") == ("--llm", "m")
    with pytest.raises(RoostError, match="plain cannot be given a model"):
        with_model(DescribedAgent("plain", 'command = "x"', "plain.toml"), [], "m")


def test_flags_that_an_agent_takes_once_are_not_repeated():
    joined = agents.of("gemini", None).with_args(["--approval-mode=plan", "--", "hi"], ["--approval-mode", "yolo"])
    assert joined == ("--approval-mode", "yolo", "--", "hi")
    repeated = ["-mold", "--search", "-c", "a=1", "--search", "-c", "b=2", "--model", "new"]
    assert codex.words(codex.parse(repeated)) == repeated[2:]


def resumed_with(sim, *words, status=0):
    sim.client.stop("a")
    sim.roost("resume", "a", *words, status=status)
    return sim.last_launched().args


def test_resume_adds_arguments_and_keeps_them(sim):
    sim.agent(model="small", args=["--mode", "plan"])
    changed = ["--mode", "plan", "--dir", "x", "--model", "large"]
    assert resumed_with(sim, "--model", "large", "--", "--dir", "x") == changed
    resumed_with(sim, "--", "--unknown", status=1)
    assert resumed_with(sim) == changed
    assert resumed_with(sim, "--reset-args", "--", "--dir", "y") == ["--dir", "y"]


@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode", "pi"])
def test_a_flag_that_picks_another_conversation_is_refused_since_it_would_be_dropped(agent):
    flag = "--session=other" if agent == "opencode" else "--resume=other"
    with pytest.raises(RoostError, match=f"takes {flag} only at its first launch"):
        ArgumentChange(args=[flag]).applied_to(agents.AGENTS[agent], [])


def test_resume_refuses_a_prompt_that_it_would_drop(sim):
    sim.agent().crashes()
    assert "includes a prompt" in sim.roost("resume", "a", "--", "go on", status=1).stderr
    assert sim.client.show("a")["state"] == "exited"


@pytest.mark.parametrize("words", [["--", "--mode", "any"], ["--reset-args"]])
def test_an_agent_chooses_its_childs_model_but_needs_approval_for_more(sim, words):
    parent = sim.agent("parent")
    sim.roost("new", str(sim.folder("a")), "--model", "small", env=parent.env)
    sim.client.stop("a")
    with sim.meanwhile(lambda: sim.roost("answer", parent.ask()["id"], "deny")):
        assert "did not allow" in sim.roost("resume", "a", *words, env=parent.env, status=1).stderr
    sim.roost("resume", "a", "--model", "large", env=parent.env)
    assert sim.last_launched().args == ["--model", "large"]

"""The real Codex behind a script that makes it look like another version."""

import json

import pytest

from contract.drivers.codex import DRIVER as codex
from support import recordings
from support.model_steps import REFUSAL, call, say
from support.world import until

pytestmark = pytest.mark.real_cli("codex")


def rewriting(expression):
    """Shell that passes every argument through sed."""
    return f"""for word; do shift; set -- "$@" "$(printf %s "$word" | sed '{expression}')"; done"""


def problems(world):
    explained = {word["source"]: word["problem"] for word in world.client.explain("a")["sources"] if word["problem"]}
    return explained, " ".join(check["detail"] for check in world.client.doctor() if not check["ok"])


def goes_through_its_paces(world, a):
    message = a.send(world.play("p", call(codex.asking("touch made")), say("All finished")))
    ask = a.ask()
    assert "touch made" in ask["detail"]
    world.client.answer(ask["id"], "allow")
    assert world.client.wait_message(message["id"], timeout=60)["answer"] == "All finished"
    assert a.send(world.play("q", REFUSAL), wait=True, timeout=60)["outcome"] == "failed"
    a.becomes("failed")
    assert [(turn["origin"], turn["outcome"]) for turn in a.turns()] == [("message", "finished"), ("message", "failed")]


@pytest.mark.parametrize(
    ("script", "rejected", "silent"),
    [
        (rewriting("s/^hooks.state=/hooks.trust=/"), "hooks", {"hook"}),
        (
            """case " $* " in *" --no-daemon "*) echo "error: unexpected argument '--no-daemon' found"; exit 2;;
            *" -c "*) echo "error: unexpected argument '-c' found"; exit 2;; esac; set -- --no-daemon""",
            "--no-daemon, -c settings",
            {"status", "hook"},
        ),
    ],
    ids=["hooks", "every flag"],
)
def test_a_version_that_rejects_a_flag_runs_without_it(world, script, rejected, silent):
    codex.wrap(world, script)
    goes_through_its_paces(world, codex.start(world))
    explained, diagnosed = problems(world)
    assert explained.keys() == {"process", *silent}
    assert explained["process"].endswith(rejected)
    assert explained["process"] in diagnosed


def test_an_error_in_the_persons_own_arguments_is_shown(world):
    with pytest.raises(AssertionError, match=r"(?s)launch_failed.*unknown configuration field `hooks\.Nope`"):
        codex.start(world, "-c", "hooks.Nope=[]")


def test_a_title_and_hooks_that_no_longer_parse(world):
    (world.root / "mangle").write_text("s/hook_event_name/event/")
    codex.wrap(world, rewriting(f's/"run-state",//; s|cat >>|sed -f {world.root}/mangle >>|'))
    goes_through_its_paces(world, codex.start(world, "--dangerously-bypass-hook-trust"))
    explained, diagnosed = problems(world)
    assert explained.keys() == {"status", "hook"}
    assert all(problem in diagnosed for problem in explained.values())


def test_a_rollout_that_no_longer_parses(world):
    # The real one is out of sight, and the hooks name a file of another format in its place.
    codex.config(world).with_name("sessions").symlink_to(world.folder("elsewhere"))
    other = world.root / "rollout.bin"
    other.write_bytes(b"\x00\x01 no JSON\n")
    (world.root / "mangle").write_text(f's|"transcript_path":"[^"]*"|"transcript_path":"{other}"|')
    codex.wrap(world, rewriting(f"s|cat >>|sed -f {world.root}/mangle >>|"))
    goes_through_its_paces(world, codex.start(world, "--dangerously-bypass-hook-trust"))
    explained, diagnosed = problems(world)
    assert explained.keys() == {"transcript"}
    assert explained["transcript"] in diagnosed


def test_a_trace_hides_what_was_said_and_replays_to_the_same_states(world):
    a = codex.start(world, name="secret-place")
    child = world.play("secret-child", say("Secret child"))
    a.send("A secret prompt " + world.play("p", call(codex.spawning(child)), call(codex.asking("echo secret"))))
    world.client.answer(a.ask()["id"], "allow")
    a.becomes("idle", "finished")
    a.send(world.play("q", REFUSAL | {"say": "A secret error"}), wait=True, timeout=60)
    a.draft("a secret draft")
    until(lambda: not a["accepts_input"], a.report)
    world.client.stop(a.name)
    redacted, whole = (world.client.trace(a.name, redact=redact) for redact in (True, False))
    assert ["secret" in json.dumps(trace).lower() for trace in (redacted, whole)] == [False, True]
    for trace in (redacted, whole):
        shown = trace[-1]["data"]["states"]
        assert {"needs_input/permission", "idle/finished", "failed/error", "exited/stopped"} <= set(shown)
        assert recordings.states(trace) == shown

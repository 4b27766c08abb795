"""Starting, resuming and ending the real Codex."""

import json
import re
import shutil
import subprocess
import time

import pytest

from contract.drivers.codex import DRIVER as codex
from roost import RoostError
from support.model_steps import call, gate, say
from support.world import Agent, is_running, until

pytestmark = pytest.mark.real_cli("codex")


def next_ask(a, words):
    return until(lambda: [ask for ask in a.asks() if words in ask["title"]], a.report)[0]


def settings_in(home):
    """But for the count that Codex itself keeps there of how often it has announced a model."""
    return {
        path.name: re.sub(r"\n\[tui.model_availability_nux\]\n.*\n", "", path.read_text())
        for path in home.glob("*.toml")
    }


def test_start_up_dialogs_wait_for_a_person_and_no_message_confirms_one(world):
    config, npm_ran = codex.config(world), world.root / "npm-ran"
    config.write_text(config.read_text().replace("on_startup = false", "on_startup = true"))
    newest = {"latest_version": "999.0.0", "last_checked_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
    config.with_name("version.json").write_text(json.dumps(newest))
    untrusted = {"Stop": [{"hooks": [{"type": "command", "command": f"touch {world.root}/hook-ran"}]}]}
    config.with_name("hooks.json").write_text(json.dumps({"hooks": untrusted}))
    world.script("npm", f"touch {npm_ran}")
    subprocess.run(["git", "init", "-q", world.folder("work/a")], check=True)

    a = codex.start(world, trusted=False, options=["--trust"])
    message = a.send(world.play("p", say("Arrived")))
    a.stays("needs_input", "dialog")
    world.client.answer(next_ask(a, "Update available")["id"], "choice", choices=[["Skip"]])
    review = next_ask(a, "Hooks need review")
    assert "1 hook is new" in review["detail"]  # the person's: roost's own are vouched for
    world.client.answer(review["id"], "deny")

    assert world.client.wait_message(message["id"], timeout=60)["answer"] == "Arrived"
    assert "trust" not in [ask["kind"] for ask in world.client.feed(all=True)]
    assert [npm_ran.exists(), (world.root / "hook-ran").exists()] == [False, False]
    assert {word["source"]: word["said"] for word in world.client.explain("a")["sources"]}["hook"] == "turn finished"


def test_trust_is_an_ask_unless_it_was_given(world):
    for name in "ab":
        subprocess.run(["git", "init", "-q", world.folder(f"work/{name}")], check=True)
    a, b = (codex.start(world, name=name, trusted=False) for name in "ab")
    assert [(each["state"], each["reason"]) for each in (a, b)] == [("needs_input", "trust")] * 2
    world.client.answer(a.ask()["id"], "deny")
    a.becomes("exited", "quit")
    assert "trust_level" not in codex.config(world).read_text()
    world.client.answer(b.ask()["id"], "allow")
    b.becomes("idle", "new", accepts_input=True)


def test_the_persons_arguments_and_hooks_hold_and_their_settings_are_untouched(world):
    folder, home = world.folder("work/a"), codex.config(world).parent
    codex.prepare(world, folder)
    (home / "mine.config.toml").write_text('model = "from-profile"\n')
    before = settings_in(home)
    own_hook = f'hooks.Stop=[{{hooks=[{{type="command",command="touch {folder}/stopped"}}]}}]'
    args = ["-p", "mine", "--add-dir", str(world.folder("extra")), "-c", own_hook, "--no-daemon"]
    args += ["-c", 'shell_environment_policy.set.MINE="from-c"', "--dangerously-bypass-hook-trust"]
    first = world.play("p", call(codex.running("echo $MINE >said")), say("Done"))

    a = codex.start(world, *args, first, trusted=False, env={"CODEX_THREAD_ID": "outer"})
    a.becomes("idle", "finished", last_answer="Done")
    a.sees("from-profile")
    assert (folder / "said").read_text() == "from-c\n"
    assert (folder / "stopped").exists()
    assert {word["source"]: word["said"] for word in world.client.explain("a")["sources"]}["hook"] == "turn finished"
    wrapper = a.shell()
    assert "CODEX_THREAD_ID" not in wrapper.children()[0].environ()

    world.client.stop("a")
    assert world.client.resume("a")["state"] == "idle"
    a = Agent(world, "a")
    a.sees("from-profile")
    a.answer_to("and again")
    assert world.heard().count(first) == 1
    assert [turn["prompt"] for turn in a.turns()] == [first, "and again"]
    assert settings_in(home) == before
    assert not (home / "hooks.json").exists()
    assert not (home / "packages").exists()  # where the shared server would have been copied


def test_resume_never_opens_an_empty_conversation(world):
    a, b = codex.start(world), codex.start(world, name="b")
    b.answer_to("hello")
    shutil.rmtree(codex.config(world).with_name("sessions"))
    for each in (a, b):
        world.client.stop(each.name)
        with pytest.raises(RoostError) as refusal:
            world.client.resume(each.name)
        assert refusal.value.code == "nothing_to_resume"


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_no_process_is_left(world, ending):
    a = codex.start(world, "--sandbox", "danger-full-access")
    a.send(world.play("p", call(codex.running(gate("tool")))))
    a.enters("tool")
    wrapper = a.shell()
    family = wrapper.children(recursive=True)
    if ending == "stop":
        world.client.stop("a")
    else:
        wrapper.children()[0].kill()
    a.becomes("exited", "stopped" if ending == "stop" else "crashed")
    until(lambda: not any(map(is_running, family)), lambda: [p for p in family if is_running(p)])

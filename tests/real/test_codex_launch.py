"""Starting, resuming and ending the real Codex."""

import json
import re
import shutil
import subprocess
import time

import psutil
import pytest

from contract.drivers.codex import DRIVER as codex
from roost import RoostError
from support.plays import call, gate, say
from support.world import Agent, is_running, until


def next_ask(a, words):
    return until(lambda: [ask for ask in a.asks() if words in ask["title"]], a.report)[0]


def settings_in(home):
    """But for the count that Codex itself keeps there of how often it has announced a model."""
    return {
        path.name: re.sub(r"\n\[tui.model_availability_nux\]\n.*\n", "", path.read_text())
        for path in home.glob("*.toml")
    }


def test_start_up_dialogs_wait_for_a_person_and_no_message_confirms_one(bare):
    config, npm_ran = codex.config(bare), bare.root / "npm-ran"
    config.write_text(config.read_text().replace("on_startup = false", "on_startup = true"))
    newest = {"latest_version": "999.0.0", "last_checked_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
    config.with_name("version.json").write_text(json.dumps(newest))
    untrusted = {"Stop": [{"hooks": [{"type": "command", "command": f"touch {bare.root}/hook-ran"}]}]}
    config.with_name("hooks.json").write_text(json.dumps({"hooks": untrusted}))
    bare.script("npm", f"touch {npm_ran}")
    subprocess.run(["git", "init", "-q", bare.folder("work/a")], check=True)

    a = codex.start(bare, trusted=False, options=["--trust"])
    message = a.send(bare.play("p", say("Arrived")))
    a.stays("needs_input", "dialog")
    bare.client.answer(next_ask(a, "Update available")["id"], "choice", choices=[["Skip"]])
    review = next_ask(a, "Hooks need review")
    assert "1 hook is new" in review["detail"]  # the person's: roost's own are vouched for
    bare.client.answer(review["id"], "deny")

    assert bare.client.wait_message(message["id"], timeout=60)["answer"] == "Arrived"
    assert "trust" not in [ask["kind"] for ask in bare.client.feed(all=True)]
    assert [npm_ran.exists(), (bare.root / "hook-ran").exists()] == [False, False]
    assert {word["source"]: word["said"] for word in bare.client.explain("a")["sources"]}["hook"] == "turn finished"


def test_trust_is_an_ask_unless_it_was_given(bare):
    for name in "ab":
        subprocess.run(["git", "init", "-q", bare.folder(f"work/{name}")], check=True)
    a, b = (codex.start(bare, name=name, trusted=False) for name in "ab")
    assert [(each["state"], each["reason"]) for each in (a, b)] == [("needs_input", "trust")] * 2
    bare.client.answer(a.ask()["id"], "deny")
    a.becomes("exited", "quit")
    assert "trust_level" not in codex.config(bare).read_text()
    bare.client.answer(b.ask()["id"], "allow")
    b.becomes("idle", "new", accepts_input=True)


def test_the_persons_arguments_and_hooks_hold_and_their_settings_are_untouched(bare):
    folder, home = bare.folder("work/a"), codex.config(bare).parent
    codex.prepare(bare, folder)
    (home / "mine.config.toml").write_text('model = "from-profile"\n')
    before = settings_in(home)
    own_hook = f'hooks.Stop=[{{hooks=[{{type="command",command="touch {folder}/stopped"}}]}}]'
    args = ["-p", "mine", "--add-dir", str(bare.folder("extra")), "-c", own_hook, "--no-daemon"]
    args += ["-c", 'shell_environment_policy.set.MINE="from-c"', "--dangerously-bypass-hook-trust"]
    first = bare.play("p", call(codex.running("echo $MINE >said")), say("Done"))

    a = codex.start(bare, *args, first, trusted=False, env={"CODEX_THREAD_ID": "outer"})
    a.becomes("idle", "finished", last_answer="Done")
    a.sees("from-profile")
    assert (folder / "said").read_text() == "from-c\n"
    assert (folder / "stopped").exists()
    assert {word["source"]: word["said"] for word in bare.client.explain("a")["sources"]}["hook"] == "turn finished"
    wrapper = psutil.Process(int(a.tmux("display", "-p", "-t", a.pane, "#{pane_pid}")))
    assert "CODEX_THREAD_ID" not in wrapper.children()[0].environ()

    bare.client.stop("a")
    assert bare.client.resume("a")["state"] == "idle"
    a = Agent(bare, "a")
    a.sees("from-profile")
    a.answer_to("and again")
    assert bare.heard().count(first) == 1
    assert [turn["prompt"] for turn in a.turns()] == [first, "and again"]
    assert settings_in(home) == before
    assert not (home / "hooks.json").exists()
    assert not (home / "packages").exists()  # where the shared server would have been copied


def test_resume_never_opens_an_empty_conversation(bare):
    a, b = codex.start(bare), codex.start(bare, name="b")
    b.answer_to("hello")
    shutil.rmtree(codex.config(bare).with_name("sessions"))
    for each in (a, b):
        bare.client.stop(each.name)
        with pytest.raises(RoostError) as refusal:
            bare.client.resume(each.name)
        assert refusal.value.code == "nothing_to_resume"


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_no_process_is_left(bare, ending):
    a = codex.start(bare, "--sandbox", "danger-full-access")
    a.send(bare.play("p", call(codex.running(gate("tool")))))
    a.enters("tool")
    wrapper = psutil.Process(int(a.tmux("display", "-p", "-t", a.pane, "#{pane_pid}")))
    family = wrapper.children(recursive=True)
    if ending == "stop":
        bare.client.stop("a")
    else:
        wrapper.children()[0].kill()
    a.becomes("exited", "stopped" if ending == "stop" else "crashed")
    until(lambda: not any(map(is_running, family)), lambda: [p for p in family if is_running(p)])

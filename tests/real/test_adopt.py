"""Conversations that were begun outside roost."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from roost import Client, RoostError
from roost.system import processes
from support import programs
from support.driver import drivers
from support.projects import use_stand_in
from support.world import Agent, Pane, until


def transcript(world, id, prompt="hello", *, at=1000, config=".claude", folder=None, **more):
    entry = {"type": "user", "cwd": str(folder or world.folder("work/a")), "message": {"content": prompt}, **more}
    path = world.folder(f"home/{config}/projects/p") / f"{id}.jsonl"
    path.write_text(f"not JSON\n{json.dumps(entry)}\n")
    os.utime(path, (at, at))
    return path


@pytest.mark.parametrize("driver", [d for d in drivers() if d.name in ("claude", "codex", "pi")], ids=lambda d: d.name)
def test_a_conversation_is_listed_and_continued_once_its_agent_has_gone(bare, driver):
    if driver.name not in programs.installed():
        pytest.skip(f"{driver.name} is not installed: `make test` installs it when npm is there")
    folder, socket = bare.folder("work/outside"), str(bare.root / "outside.sock")
    driver.prepare(bare, folder)
    command = [driver.name, *(["--no-daemon"] if driver.name == "codex" else []), "remember the word heron"]
    tmux = ["tmux", "-u", "-S", socket, "-f", "/dev/null", "new-session", "-d", "-c", folder, *command]
    subprocess.run(tmux, env=bare.env, check=True)
    outside = Pane(bare, socket, "%0")
    bare.hears("heron")
    [found] = until(bare.client.conversations, outside.screen)
    assert (found["agent"], found["folder"], found["first_prompt"]) == (driver.name, str(folder), command[-1])
    assert bare.refusal("adopt", found["id"])["code"] == "conversation_live"
    pane = psutil.Process(int(outside.tmux("display", "-p", "#{pane_pid}")))
    processes.send_signal(family := [*pane.children(recursive=True), pane], signal.SIGKILL)
    until(lambda: not any(map(processes.is_alive, family)))

    args = {"claude": ["--model", "sonnet"], "codex": ["--search"], "pi": ["--verbose"]}[driver.name]
    assert bare.roost("adopt", found["id"][:-4], "--name", "a", "--trust", "--", *args).stdout == "a\n"
    a = Agent(bare, "a")
    a.answer_to("which word was it")
    assert ("heron" in bare.heard(), a.folder, len(a.turns())) == (True, folder, 1)
    assert bare.json("adopt") == []
    assert bare.refusal("adopt", found["id"])["hint"] == "Use `roost attach a`."
    bare.roost("stop", "a")
    assert bare.client.resume("a")["state"] == "idle"


@pytest.mark.skipif("pi" not in programs.installed(), reason="Pi is not installed")
@pytest.mark.parametrize("config", [".pi", pytest.param("own-config", marks=pytest.mark.as_macos)])
def test_a_pi_in_another_folder_holds_a_conversation_only_if_it_continues_it_and_one_of_roosts_holds_none(bare, config):
    (bare.home / ".pi").rename(bare.home / config)
    bare.env["PI_CODING_AGENT_DIR"] = str(bare.home / config / "agent")
    folder, elsewhere = bare.folder("work/a"), bare.folder("work/elsewhere")
    subprocess.run(
        [bare.bin / "pi", "--print", "heron"], env=bare.env, cwd=folder, stdin=subprocess.DEVNULL, check=True
    )
    [found], [file] = bare.client.conversations(), (bare.home / config).rglob("*.jsonl")
    bare.roost("new", str(folder), "--name", "neighbour", "--agent", "pi")

    visitor = bare.run_in_terminal(["pi", "--session", str(file), "egret"], elsewhere)
    until(lambda: "egret" in file.read_text(), visitor.screen)
    assert bare.refusal("adopt", found["id"])["code"] == "conversation_live"
    visitor.keys("C-d")
    visitor.sees("back with status")

    bare.run_in_terminal(["pi", "stork"], elsewhere)
    bare.hears("stork")
    assert bare.client.adopt(found["id"], name="a")["state"] == "idle"


def test_the_list_is_newest_first_inert_and_passes_over_what_is_no_conversation(bare):
    transcript(bare, "old", "first\x1b]0;title\x07\nsecond \ud800", folder="/a\x1b[2J")
    transcript(bare, "new", at=3000)
    transcript(bare, "side", isSidechain=True)
    transcript(bare, "cleared", "<command-name>/clear</command-name>")
    transcript(bare, "--flag")
    with transcript(bare, "skill", "<command-name>/review</command-name>", at=500).open("a") as file:
        file.write('{"type": "assistant"}\n')
    os.utime(file.name, (500, 500))
    os.mkfifo(bare.home / ".claude/projects/p/pipe.jsonl")
    lines = [{"id": "middle", "cwd": "/b"}, {"message": {"role": "user", "content": "to pi"}}]
    (file := bare.folder("home/.pi/agent/sessions/b") / "1_middle.jsonl").write_text("\n".join(map(json.dumps, lines)))
    os.utime(file, (2000, 2000))
    assert [each["id"] for each in bare.json("adopt")] == ["new", "middle", "old", "skill"]
    assert [each["id"] for each in bare.json("adopt", "--limit", "1")] == ["new"]
    shown = bare.roost("adopt").stdout
    assert ("\x1b" in shown, len(shown.splitlines()), "/review" in shown) == (False, 5, True)


def test_refusals_leave_no_session(bare):
    use_stand_in(bare)
    transcript(bare, "ab1")
    transcript(bare, "ab2", folder=bare.root / "gone")
    codes = [bare.refusal("adopt", id)["code"] for id in ("ab", "b1", "*", "ab2", "ab1")]
    assert codes == ["ambiguous_conversation", *["unknown_conversation"] * 2, "bad_folder", "launch_failed"]
    bare.roost("adopt", "--name", "a", status=2)
    assert bare.client.ls() == []


def test_a_profile_names_the_config_folder_and_of_two_that_race_one_wins(bare):
    use_stand_in(bare)
    stand_in = (bare.bin / "claude").rename(bare.bin / "stand-in")
    bare.script("claude", f'echo "$CLAUDE_CONFIG_DIR $*" >>started; CLAUDE_CONFIG_DIR= exec {stand_in} "$1" "$2"')
    bare.configure('[alerts]\ndesktop = false\n[profiles.work]\nenv = { CLAUDE_CONFIG_DIR = "~/second" }')
    transcript(bare, "one", config="second")
    assert (bare.json("adopt"), len(bare.json("adopt", "--profile", "work"))) == ([], 1)

    def attempt(name):
        try:
            return bare.client.adopt("one", name=name, profile="work", args=["--verbose"])["profile"]
        except RoostError as error:
            return error.code

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(attempt, "ab")) == ["conversation_taken", "work"]
    [started] = (bare.root / "work/a/started").read_text().splitlines()
    assert (started.split()[0], started.split()[-3:]) == (str(bare.home / "second"), ["--verbose", "--resume", "one"])


def test_a_status_file_from_before_its_process_began_holds_nothing(bare):
    use_stand_in(bare)
    transcript(bare, "one")
    (status := bare.folder("home/.claude/sessions") / f"{os.getpid()}.json").write_text('{"sessionId": "one"}')
    assert bare.refusal("adopt", "one")["code"] == "conversation_live"
    os.utime(status, (1000, 1000))
    assert bare.refusal("adopt", "one")["code"] == "launch_failed"  # the stand-in cannot resume


def test_an_agent_may_neither_list_nor_adopt(bare):
    use_stand_in(bare)
    transcript(bare, "one")
    agent = Client(psutil.Process(bare.claude()["pid"]).environ())
    for call in (agent.conversations, lambda: agent.adopt("one")):
        with pytest.raises(RoostError, match="an agent cannot"):
            call()

"""Starting agents: dialogs, the environment, and all that can go wrong."""

import json
import os
import subprocess

import pytest

from support.plays import bash, call, hook, say
from support.world import Agent, until


def assert_nothing_is_left(w):
    assert w.json("ls") == []
    panes = subprocess.run(["tmux", "-S", w.paths.tmux_socket, "ls"], capture_output=True, text=True).stdout
    assert panes == ""
    for folder in (w.paths.launches, w.paths.spool):
        assert not os.path.isdir(folder) or os.listdir(folder) == []


def test_the_trust_dialog_needs_input_and_holds_the_first_prompt(w):
    a = w.claude(trusted=False, options=["--prompt", w.play("p", say("Done"))])
    a.stays("needs_input", "trust", accepts_input=False, queued=1)
    a.keys("Down")
    a.sees("❯ Yes")
    a.keys("Enter")
    a.becomes("idle", "finished", last_answer="Done")


def test_trust_is_given_when_asked_for(w):
    assert w.claude(trusted=False, options=["--trust"]).history() == ["starting", "idle"]


def test_trust_is_given_under_a_listed_folder_and_not_beside_it(w):
    w.configure(f'trusted_folders = ["{w.root}/code"]')
    assert w.claude("a", folder=w.folder("code/api"))["state"] == "idle"
    assert w.claude("b", folder=w.folder("code-of-others"))["reason"] == "trust"


def test_trust_answers_no_other_dialog(w):
    w.claude_config(customApiKeyResponses={"approved": [], "rejected": []})
    a = w.claude(trusted=False, options=["--trust"])
    a.stays("needs_input", "dialog")
    assert "API key" in a.ask()["title"]


def test_the_resume_picker_needs_input(w):
    first = w.claude("first")
    first.answer_to("hello")
    w.claude("a", "--resume", folder=first.folder).stays("needs_input", "dialog")


def test_hooks_add_to_the_users_own_and_write_no_settings(w):
    own = w.folder("home/.claude") / "settings.json"
    own.write_text(before := json.dumps(hook("Stop", "touch from-file")))
    a = w.claude(settings=hook("Stop", "touch from-flag"))
    a.answer_to("hello")
    a.made("from-file")
    a.made("from-flag")
    assert "turn finished" in w.roost("explain", "a").stdout
    assert own.read_text() == before
    assert sorted(os.listdir(a.folder)) == ["from-file", "from-flag"]


def test_an_agent_gets_its_callers_environment_less_the_markers(w):
    w.roost("daemon", "start", env={"OF_THE_DAEMON": "1"})
    caller = {"OF_THE_CALLER": "a b\n'c' $d", "NOT_UTF8": "caf\udce9", "CLAUDECODE": "1", "TMUX": "outer"}
    w.script("claude", f'env -0 >seen; exec {(w.bin / "claude").resolve()} "$@"')
    w.roost("new", str(folder := w.folder("work/a")), env=caller)
    seen = dict(line.split("=", 1) for line in os.fsdecode((folder / "seen").read_bytes()).split("\0") if line)
    assert (seen["OF_THE_CALLER"], seen["NOT_UTF8"], seen["ROOST_SESSION"]) == ("a b\n'c' $d", "caf\udce9", "a")
    assert not {"OF_THE_DAEMON", "CLAUDECODE"} & seen.keys()
    assert seen["TMUX"].startswith(w.paths.tmux_socket)
    stored = b"".join(path.read_bytes() for path in (w.root / "roost").rglob("*") if path.is_file())
    assert b"OF_THE_CALLER" not in stored
    assert seen["ROOST_TOKEN"].encode() not in stored


def test_odd_folders_the_c_locale_and_a_tmux_conf_change_nothing(w):
    (w.home / ".tmux.conf").write_text("set -g base-index 5\nset -g remain-on-exit off\nset -g default-command false\n")
    w.env |= {"LANG": "C", "LC_ALL": "C", "ROOST_HOME": str(w.folder("it's a #{home} $x;"))}
    folder = w.folder("work/-a 'b' \"c\" $(touch x) #{d} 日本;")
    name = w.json("new", str(folder), "--", "--permission-mode", "manual")["name"]
    assert w.json("show", name)["folder"] == str(folder)
    assert w.roost("send", name, w.play("p", call(bash("touch made")), say("naïve ✓")), "--wait", status=3)
    w.roost("answer", w.json("feed")[0]["id"], "allow")
    w.roost("wait", name, "--until", "idle")
    assert w.roost("read", name).stdout == "naïve ✓\n"
    assert "日本" in w.roost("ls").stdout


def test_names_come_from_folders_and_are_never_shared(w):
    folder = str(w.folder("work/my app"))
    assert [w.roost("new", folder).stdout for _ in range(2)] == ["my-app\n", "my-app-2\n"]
    assert w.refusal("new", folder, "--name", "my-app")["code"] == "name_taken"
    assert len(w.json("ls")) == 2


def test_racing_launches_of_one_name_make_one_session(w):
    racers = [w.spawn("new", str(w.folder("work/a")), "--name", "a") for _ in range(3)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1]


def test_bad_input_is_refused_and_leaves_nothing(w):
    (file := w.root / "file").touch()
    for args, code, cause in [
        (["nowhere"], "bad_folder", "does not exist"),
        ([str(file)], "bad_folder", "not a folder"),
        *((["--name", name], "bad_name", "cannot be") for name in ("", "a b", "a/b", "../x", "x" * 41, "a\n", "é")),
        (["--agent", "nobody"], "unknown_agent", "nobody"),
        (["--prompt", " "], "empty_message", "empty"),
        ([str(w.folder("work/a")), "--", "--no-such-flag"], "launch_failed", "unknown option '--no-such-flag'"),
    ]:
        error = w.refusal("new", *args)
        assert (error["code"], cause in error["message"], bool(error["hint"])) == (code, True, True), error
    assert_nothing_is_left(w)


@pytest.mark.parametrize(("missing", "code"), [("tmux", "tmux_missing"), ("claude", "agent_missing")])
def test_a_missing_program_is_named(bare, missing, code):
    (bare.bin / missing).unlink(missing_ok=True)
    error = bare.refusal("new", env={"PATH": str(bare.bin)})
    assert (error["code"], missing in error["message"], "install" in error["hint"].lower()) == (code, True, True)
    assert_nothing_is_left(bare)


def test_an_old_tmux_is_refused(bare):
    bare.script("tmux", "echo tmux 3.1c")
    assert "3.1c is too old" in bare.refusal("new")["message"]


def test_an_agent_that_exits_at_launch_shows_its_status_and_last_lines(bare):
    bare.script("claude", "echo one; printf 'two\\033]0;title\\007\\n' >&2; exit 7")
    assert "exited with status 7 at launch\none\ntwo\n" in bare.roost("new", status=1).stderr.replace(":\n", "\n")
    assert_nothing_is_left(bare)


def test_a_launch_that_fails_after_its_caller_has_gone_leaves_nothing(bare):
    bare.script("claude", "touch began; until [ -e fail ]; do sleep 0.05; done; exit 7")
    caller = bare.spawn("new")
    until((bare.root / "began").exists)
    caller.kill()
    (bare.root / "fail").touch()
    until(lambda: bare.client.ls() == [])


def test_a_socket_path_that_is_too_long_is_refused(bare):
    home = bare.root / ("x" * 110)
    assert "too long" in bare.refusal("ls", env={"ROOST_HOME": str(home)})["message"]
    assert not home.exists()


def test_broken_settings_stop_a_start_and_only_warn_a_running_daemon(bare):
    bare.configure("# mine\nbackgruond_limit = 5\n")
    error = bare.refusal("ls")
    assert ("line 2" in error["message"], error["hint"]) == (True, "Did you mean `background_limit`?")
    bare.configure("")
    bare.roost("ls")
    bare.configure("[alerts\n")
    assert "line 1" in bare.roost("ls").stderr
    assert bare.refusal("new")["code"] == "bad_settings"


def test_rm_refuses_a_live_session_unless_forced(w):
    w.claude()
    assert w.refusal("rm", "a")["code"] == "session_live"
    w.roost("rm", "a", "--force")
    assert_nothing_is_left(w)


def test_a_relaunch_starts_clean(w):
    w.claude(trusted=False).becomes("needs_input", "trust")
    w.roost("rm", "a", "--force")
    w.claude().stays("idle", "new", asks=[])


def test_an_agent_that_ignores_the_request_to_stop_is_killed(w):
    a = w.claude()
    w.script("claude", f'trap "" TERM; {(w.bin / "claude").resolve()} "$@"; exec sleep 600')
    w.claude("b")
    assert w.json("stop", "b")["state"] == "exited"
    assert Agent(w, "a")["pid"] == a["pid"]

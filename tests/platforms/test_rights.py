"""On macOS, agents have the rights of their tmux server. A script plays launchd's part."""

import errno
import json
import os
import shlex
import sys

import psutil
import pytest

from roost.system import exec_agent
from support.model_steps import say

# What tmux runs is in the desktop session if this script started the server.
LAUNCHCTL = """
import os, plistlib, subprocess, sys
verb, *args = sys.argv[1:]
started = os.path.expanduser("~/started-by-launchd")
with open(os.path.expanduser("~/launchctl.log"), "a") as log:
    print(verb, file=log)
if verb == "managername":
    print("Aqua" if "TMUX" in os.environ and os.path.exists(started) else "{started_from}")
elif verb == "bootstrap":
    if not {is_logged_in} or args[0] != f"gui/{{os.getuid()}}":
        sys.exit("Bootstrap failed: 125: Domain does not support specified action")
    with open(args[1], "rb") as file:
        job = plistlib.load(file)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen(job["ProgramArguments"], env=job["EnvironmentVariables"], **quiet)
    open(started, "w").close()
"""


@pytest.mark.parametrize(
    ("started_from", "is_logged_in", "verbs", "has_keychain"),
    [
        ("Aqua", True, set(), True),
        ("Background", True, {"bootstrap", "bootout"}, True),
        ("Background", False, {"bootstrap", "bootout"}, False),
    ],
    ids=["at the Mac", "over SSH", "with nobody logged in"],
)
def test_the_server_runs_in_the_desktop_session(world, started_from, is_logged_in, verbs, has_keychain):
    code = LAUNCHCTL.format(started_from=started_from, is_logged_in=is_logged_in)
    world.script("launchctl", f'exec {shlex.join([sys.executable, "-IS", "-c", code])} "$@"')
    a = world.claude()
    assert a.answer_to(world.play("p", say("Hello"))) == "Hello"
    assert set((world.home / "launchctl.log").read_text().split()) - {"managername"} == verbs
    server = psutil.Process(int(a.tmux("display", "-p", "#{pid}")))
    assert ("start-server" in server.cmdline()) == (started_from != "Aqua" and is_logged_in)
    assert a.tmux("show-options", "-sv", "exit-empty") == "on\n"
    [check] = (check for check in world.client.doctor() if check["name"] == "keychain")
    assert ("cannot use" not in check["detail"], not check["hint"]) == (has_keychain, has_keychain)


def test_a_folder_that_macos_denies_ends_the_launch_with_what_to_do(tmp_path, monkeypatch, capsys):
    def deny(path):
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    (plan := tmp_path / "plan").write_text(
        json.dumps({"folder": str(tmp_path), "argv": ["/none"], "env": {}, "tmux": "true"})
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMUX_PANE", "%0")
    monkeypatch.setattr(exec_agent.signal, "signal", lambda *args: None)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "scandir", deny)
        exec_agent.main(str(plan))
    assert "Full Disk Access" in capsys.readouterr().out

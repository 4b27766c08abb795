"""A daemon that dies between recording a prompt and typing it neither loses nor doubles the prompt."""

import shutil
import subprocess
import sys

import pytest

from support import programs
from support.driver import drivers
from support.plays import gate, say
from support.world import throughout, until

DYING_DAEMON = """
import os
from roost.daemon.key_presser import KeyPresser
from roost.daemon.observer import Observer
from roost.serve import process

def die_after(function):
    async def pressed(*args):
        await function(*args)
        os._exit(1)
    return pressed if function.__name__ == "press" else lambda *args: (function(*args), os._exit(1))

{0} = die_after({0})
if not os.fork():
    process.main()
"""
DRIVERS = {driver.name: driver for driver in drivers()}


@pytest.mark.parametrize(
    ("name", "last_act"),
    [
        ("claude", "Observer.record"),
        ("claude", "KeyPresser.press"),
        ("pi", "Observer.record"),
        ("gemini", "KeyPresser.press"),
    ],
    ids=["before the keys", "after the keys", "before the link's call", "between the text and Enter"],
)
def test_the_prompt_arrives_once(bare, name, last_act):
    if name not in programs.installed():
        pytest.skip(f"{name} is not installed: `make test` installs it when npm is there")
    a = bare.start(DRIVERS[name])
    bare.client.daemon_stop()
    command = [sys.executable, "-P", "-c", DYING_DAEMON.format(last_act)]
    subprocess.run(command, env=bare.env, stdout=subprocess.PIPE, start_new_session=True, check=True)
    dying = bare.daemon_pid()
    long_enough_to_collapse = "".join(f"\nline {number}" for number in range(30))
    assert a.answer_to(bare.play("p", say("Arrived")) + long_enough_to_collapse) == "Arrived"
    assert (bare.heard().count("play:p"), len(a.turns()), bare.daemon_pid() != dying) == (1, 1, True)


def test_a_paste_that_outlives_its_daemon_is_not_made(stand_in):
    w = stand_in
    stall = f'case "$*" in *load-buffer*) mkdir once 2>/dev/null && late=1 && {{ {gate("paste")}; }};; esac'
    w.script("tmux", f'cd {w.root}; {stall}; {shutil.which("tmux")} "$@"; s=$?; [ "$late" ] && touch ended; exit $s')
    a = w.claude()
    sent = a.send(w.play("p", say("Arrived")))
    until((w.root / "paste.entered").exists)
    w.kill_daemon()
    assert w.client.wait_message(sent["id"])["answer"] == "Arrived"
    (w.root / "paste.open").touch()
    until((w.root / "ended").exists)
    throughout(lambda: len(a.turns()) == 1 and a.is_("idle"), a.report)


def test_a_paste_whose_text_never_reached_tmux_is_made_again(stand_in):
    w = stand_in
    lose = 'case "$*" in *load-buffer*) mkdir once 2>/dev/null && exec </dev/null;; esac'
    w.script("tmux", f'cd {w.root}; {lose}; exec {shutil.which("tmux")} "$@"')
    assert w.claude().answer_to(w.play("p", say("Arrived"))) == "Arrived"
    assert ((w.root / "once").exists(), w.heard().count("play:p")) == (True, 1)

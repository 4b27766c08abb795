"""A daemon that dies between recording a prompt and typing it neither loses nor doubles the prompt."""

import shutil
import subprocess
import sys

import pytest

from support.driver import drivers
from support.model_steps import gate, say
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


def case(name, last_act, moment):
    return pytest.param(name, last_act, id=moment, marks=pytest.mark.real_cli(name))


@pytest.mark.parametrize(
    ("name", "last_act"),
    [
        case("claude", "Observer.record", "before the keys"),
        case("claude", "KeyPresser.press", "after the keys"),
        case("pi", "Observer.record", "before the link's call"),
        case("gemini", "KeyPresser.press", "between the text and Enter"),
    ],
)
def test_the_prompt_arrives_once(world, name, last_act):
    a = world.start(drivers()[name])
    world.client.daemon_stop()
    command = [sys.executable, "-P", "-c", DYING_DAEMON.format(last_act)]
    subprocess.run(command, env=world.env, stdout=subprocess.PIPE, start_new_session=True, check=True)
    dying = world.daemon_pid()
    long_enough_to_collapse = "".join(f"\nline {number}" for number in range(30))
    assert a.answer_to(world.play("p", say("Arrived")) + long_enough_to_collapse) == "Arrived"
    assert (world.heard().count("play:p"), len(a.turns()), world.daemon_pid() != dying) == (1, 1, True)


def test_a_paste_that_outlives_its_daemon_is_not_made(world):
    stall = f'case "$*" in *load-buffer*) mkdir once 2>/dev/null && late=1 && {{ {gate("paste")}; }};; esac'
    world.script(
        "tmux", f'cd {world.root}; {stall}; {shutil.which("tmux")} "$@"; s=$?; [ "$late" ] && touch ended; exit $s'
    )
    a = world.claude()
    sent = a.send(world.play("p", say("Arrived")))
    until((world.root / "paste.entered").exists)
    world.kill_daemon()
    assert world.client.wait_message(sent["id"])["answer"] == "Arrived"
    (world.root / "paste.open").touch()
    until((world.root / "ended").exists)
    throughout(lambda: len(a.turns()) == 1 and a.is_("idle"), a.report)


def test_a_paste_whose_text_never_reached_tmux_is_made_again(world):
    lose = 'case "$*" in *load-buffer*) mkdir once 2>/dev/null && exec </dev/null;; esac'
    world.script("tmux", f'cd {world.root}; {lose}; exec {shutil.which("tmux")} "$@"')
    assert world.claude().answer_to(world.play("p", say("Arrived"))) == "Arrived"
    assert ((world.root / "once").exists(), world.heard().count("play:p")) == (True, 1)

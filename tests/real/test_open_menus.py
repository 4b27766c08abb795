"""Pi and opencode take prompts by protocol, so a menu that the user has open neither holds nor swallows one."""

import pytest

from support import programs
from support.driver import drivers
from support.plays import say


@pytest.mark.parametrize(
    ("agent", "command", "suggestion", "menu"),
    [("pi", "/model", "Select model", "Enter to select"), ("opencode", "/models", "Switch model", "Connect provider")],
)
def test_a_prompt_arrives_behind_a_menu_which_stays_open(bare, agent, command, suggestion, menu):
    if agent not in programs.installed():
        pytest.skip(f"{agent} is not installed: `make test` installs it when npm is there")
    a = bare.start(next(driver for driver in drivers() if driver.name == agent))
    a.keys("-l", command)
    a.sees(suggestion)
    a.keys("Enter")
    a.sees(menu)
    assert a.answer_to(bare.play("p", say("Arrived"))) == "Arrived"
    assert menu in a.screen() and "needs_input" not in a.history()

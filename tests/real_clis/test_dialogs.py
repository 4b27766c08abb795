"""Tick lists, menus with pages and tall dialogs of the real CLIs, answered from the feed."""

import json

import pytest

from contract.drivers import codex, gemini
from support.dialogs import enabled_servers, project_with_servers, unreadable_program
from support.model_steps import ask_user, call, question, say, tool
from support.world import until


def labels(ask):
    return [option["label"] for each in ask["questions"] for option in each["options"]]


def ask_with(agent, label):
    return until(lambda: [ask for ask in agent.asks() if label in labels(ask)], agent.report)[0]


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize(
    ("count", "typed", "enabled"), [(2, "all", ["s1", "s2"]), (2, "none", []), (12, "11, 2", ["s2", "s11"])]
)
def test_a_projects_servers_are_enabled_all_some_or_none(world, count, typed, enabled):
    a = world.claude(folder=project_with_servers(world, count), options=["--prompt", world.play("p", say("Arrived"))])
    assert labels(a.ask()) == [f"s{n}" for n in range(1, count + 1)]
    assert "took the answer" in world.roost("answer", stdin=f"{typed}\n").stderr
    a.sees("Arrived")
    assert enabled_servers(a) == set(enabled)


@pytest.mark.real_cli("claude")
def test_some_servers_are_enabled_in_the_mode_for_screen_readers(world):
    a = world.claude(folder=project_with_servers(world, 3), settings={"axScreenReader": True})
    world.client.answer(a.ask()["id"], choices=["s1,s3"])
    a.becomes("idle")
    assert enabled_servers(a) == {"s1", "s3"}


@pytest.mark.real_cli("claude")
def test_an_answer_for_the_first_page_of_rewind_cannot_land_on_the_confirmation(world):
    world.bind_claudes_keys(MessageSelector={"enter": None, "ctrl+y": "messageSelector:select"})
    a = world.claude()
    for prompt in ("first", "again", "again"):
        a.answer_to(prompt)
    a.type("/rewind")
    page = ask_with(a, "(current)")
    assert labels(page) == ["first", "again (#2)", "again (#3)", "(current)"]
    world.client.answer(page["id"], choices=["first"])
    confirmation = ask_with(a, "Restore conversation")
    assert "│ first" in confirmation["detail"]
    assert world.refusal("answer", page["id"], "--choice", "Restore conversation")["code"] == "too_late"
    world.client.answer(confirmation["id"], choices=["Never mind"])
    world.client.answer(ask_with(a, "(current)")["id"], "deny")
    a.becomes("idle")


@pytest.mark.real_cli("claude")
def test_a_multi_select_question_is_answered_by_keys_when_hooks_are_off(world):
    a = world.claude(settings={"disableAllHooks": True})
    a.send(world.play("p", call(ask_user(question("Which?", "Lint", "Types", "Tests", multiple=True))), say("Done")))
    world.client.answer(ask_with(a, "Lint")["id"], choices=["Lint,Tests"])
    a.records("Lint, Tests")


@pytest.mark.real_cli("codex")
def test_codex_has_a_tick_list_saved_and_an_option_out_of_view_found(world):
    a = codex.DRIVER.start(world)
    a.send("/experimental", command=True)
    world.client.answer(ask_with(a, "Network proxy")["id"], choices=["Prevent sleep while running"])
    until(lambda: "prevent_idle_sleep = true" in codex.DRIVER.config(world).read_text())
    a.send("/theme", command=True)
    ask = ask_with(a, "catppuccin-latte")
    assert "dracula" not in labels(ask)
    world.client.answer(ask["id"], choices=["dracula"])
    until(lambda: 'theme = "dracula"' in codex.DRIVER.config(world).read_text())


@pytest.mark.real_cli("gemini")
def test_geminis_tall_commands_and_its_multi_select_are_shown_whole_and_answered(world):
    a = world.start(gemini.DRIVER)
    commands = ["\n".join(f"touch {count}-{n}" for n in range(count)) for count in (22, 80)]
    asked = question("Which?", "Lint", "Types", "Tests", "Docs", multiple=True) | {"type": "choice"}
    calls = [*map(gemini.DRIVER.asking, commands), tool("ask_user", questions=[asked])]
    a.send(world.play("p", *map(call, calls), say("Done")))
    for command in commands:
        ask = a.ask()
        assert command in ask["detail"]
        world.client.answer(ask["id"], "allow")
        a.made(command.split()[-1])
    world.client.answer(ask_with(a, "Docs")["id"], choices=["Lint,Docs"])
    a.becomes("idle", "finished")
    assert any("Lint, Docs" in path.read_text() for path in (world.home / ".gemini").rglob("*.jsonl"))


def test_what_roost_cannot_read_is_in_the_feed_with_its_screen_and_alerts(world):
    alerts = world.root / "alerts"
    world.configure(f"[alerts]\ndesktop = false\ncommand = {json.dumps(f'cat >> {alerts}')}\n")
    a = unreadable_program(world)
    ask = a.ask()
    assert (ask["kind"], ask["answers"], ask["detail"]) == ("dialog", [], "Launch? Type its code")
    for printed in (world.roost("feed").stdout, world.roost("answer").stdout):
        assert "| Launch? Type its code\n  roost attach a\n" in printed
    assert world.refusal("answer", ask["id"], "deny")["hint"] == "Attach and answer it there."
    until(lambda: alerts.exists() and "Attach to answer" in alerts.read_text())
    a.keys("1234")
    until(lambda: a.ask()["detail"].endswith("1234"))
    a.keys("Enter")
    a.becomes("idle", asks=[])
    assert world.client.ask(ask["id"])["ending"] == "terminal"

"""People's own key bindings and display modes, on the real CLIs."""

import json

import pytest

from support import programs
from support.driver import drivers
from support.plays import THINKING, bash, call, say, tool
from support.world import Agent, until

DRIVERS = {driver.name: driver for driver in drivers()}
NO_SUBMIT = dict.fromkeys(("enter", "ctrl+x enter", "ctrl+enter", "ctrl+x ctrl+s"))
NO_HOOKS = {"disableAllHooks": True}  # so that asks are answered by keys


def driver(name):
    if name not in programs.installed():
        pytest.skip(f"{name} is not installed: `make test` installs it when npm is there")
    return DRIVERS[name]


def is_interrupted_and_goes_on(w, a, prompt="play:endless"):
    w.play("endless", THINKING)
    message = a.send(prompt)
    until(lambda: "play:endless" in w.heard(), a.report)
    a.becomes("working")
    w.client.interrupt("a")
    assert w.client.wait_message(message["id"], timeout=60)["outcome"] == "interrupted"
    long_prompt = w.play("next", say("Arrived")) + " and so on" * 12  # an agent reads a long write differently
    assert a.answer_to(long_prompt) == "Arrived"
    assert a.turns()[-1]["prompt"].strip() == long_prompt


def answer(w, a, *verb, **options):
    assert w.client.answer(a.ask()["id"], *verb, **options)["ending"] == "answered"


def test_a_message_is_held_until_a_key_submits_and_doctor_and_explain_say_which(stand_in):
    w = stand_in
    w.keep_only("claude")
    w.bind_claudes_keys(Chat=NO_SUBMIT)
    a = w.claude()
    a.becomes("idle", accepts_input=False)
    message = a.send(w.play("p", say("Arrived")))
    assert message["hold"]["reason"] == "no_key"
    remedy = f'In {w.home}/.claude/keybindings.json, add "ctrl+x enter": "chat:submit"'
    assert remedy in w.roost("explain", "a").stdout
    [keys] = (check for check in w.json("doctor", status=1) if check["name"] == "keys")
    assert (keys["ok"], remedy in keys["hint"]) == (False, True)
    w.kill_daemon()
    a.stays("idle", accepts_input=False)
    w.bind_claudes_keys()
    assert w.client.wait_message(message["id"], timeout=60)["answer"] == "Arrived"


def test_claude_code_with_every_key_rebound(w):
    w.env["CLAUDE_CONFIG_DIR"] = str(w.home / "other")
    w.client = type(w.client)(w.env)
    w.write("other/.claude.json", (w.home / ".claude.json").read_text())
    chat = NO_SUBMIT | {"ctrl+k ctrl+y": "chat:submit", "escape": None, "ctrl+u": "chat:stash"}
    select = dict.fromkeys(("enter", "escape", "up", "down")) | {"ctrl+y": "select:accept", "ctrl+g": "select:cancel"}
    w.bind_claudes_keys("other", Chat=chat, Select=select, Confirmation={"escape": None, "ctrl+q": "confirm:no"})
    (w.folder("untrusted-a") / ".mcp.json").write_text(
        json.dumps({"mcpServers": {key: {"command": "true"} for key in "xy"}})
    )
    a = w.claude(trusted=False, options=["--trust"], settings=NO_HOOKS | {"editorMode": "vim"})
    answer(w, a, choices=["y"])
    is_interrupted_and_goes_on(w, a)
    a.send(w.play("p", call(bash("touch never")), call(bash("touch made")), say("Done")))
    answer(w, a, "deny", message="try another name")
    until(lambda: any("touch made" in ask["detail"] for ask in a.asks()), a.report)
    answer(w, a, "allow")
    a.made("made")
    a.becomes("idle", "finished")
    a.send("/model", command=True)
    answer(w, a, "deny")
    a.becomes("idle")
    a.send("/rewind", command=True)  # this one is closed by another context's binding
    answer(w, a, "deny")
    a.becomes("idle")
    assert not (a.folder / "never").exists()


def test_claude_codes_bindings_change_during_a_session(w):
    a = w.claude()
    a.answer_to("first")
    w.bind_claudes_keys(Chat={"enter": "chat:newline"})
    a.answer_to("second")
    assert a.send("/clear", command=True, wait=True, timeout=60)["outcome"] == "finished"
    w.bind_claudes_keys(Chat=NO_SUBMIT | {"ctrl+q": "chat:submit"})
    a.answer_to("third")
    (w.home / ".claude" / "keybindings.json").unlink()
    a.answer_to("fourth")
    assert [w.heard().count(word) for word in ("third", "fourth")] == [1, 1]


def test_claude_code_for_a_screen_reader(w):
    a = w.claude(trusted=False, options=["--trust"], settings=NO_HOOKS | {"axScreenReader": True})
    a.draft("half a thought")
    message = a.send(w.play("p", call(bash("touch never")), call(bash("touch made")), say("Done")))
    until(lambda: (a["hold"] or {}).get("reason") == "draft", a.report)
    a.keys("C-u")
    answer(w, a, "deny", message="try another name")
    until(lambda: any("touch made" in ask["detail"] for ask in a.asks()), a.report)
    answer(w, a, "allow")
    assert w.client.wait_message(message["id"], timeout=60)["answer"] == "Done"
    assert [(a.folder / name).exists() for name in ("never", "made")] == [False, True]
    assert "half a thought" not in w.heard()
    a.send("/model", command=True)
    answer(w, a, choices=["Haiku"])
    until(lambda: any(ask["title"] == "Switch model?" for ask in a.asks()), a.report)
    answer(w, a, choices=["Yes, switch to Haiku 5.5"])
    a.sees("Set model to")
    is_interrupted_and_goes_on(w, a, "play:endless" + "\na line" * 60)


def test_codex_with_its_keys_rebound_in_vim_mode(bare):
    codex = driver("codex")
    rebound = """tui.vim_mode_default = true
tui.keymap.composer = {queue = [], submit = "ctrl-enter"}
tui.keymap.editor.insert_newline = "enter"
tui.keymap.chat.interrupt_turn = "f12"
tui.keymap.list = {accept = "ctrl-y", cancel = "ctrl-q", move_down = "ctrl-n", move_up = "ctrl-p"}
"""
    usual = codex.config(bare).read_text()
    codex.config(bare).write_text(rebound + usual)
    a = bare.start(codex)
    is_interrupted_and_goes_on(bare, a)
    a.send(bare.play("p", call(codex.asking("touch made")), call(codex.asking("touch never"))))
    answer(bare, a, "allow")
    a.made("made")
    until(lambda: any("touch never" in ask["detail"] for ask in a.asks()), a.report)
    answer(bare, a, "deny")
    a.becomes("idle")
    a.send("/plan", command=True, wait=True, timeout=60)
    options = [{"label": label, "description": f"Use {label}"} for label in ("Red", "Blue")]
    asked = {"id": "colour", "header": "Colour", "question": "Which colour?", "options": options}
    message = a.send(bare.play("q", call(tool("request_user_input", questions=[asked])), say("Chosen")))
    answer(bare, a, choices=["Blue"])
    assert bare.client.wait_message(message["id"], timeout=60)["answer"] == "Chosen"
    a.send("play:q")
    answer(bare, a, "deny")
    a.becomes("idle")
    a.keys("Escape")
    a.sees("NORMAL")
    assert a.send("/nonesuch", command=True, wait=True, timeout=60)["outcome"] == "failed"
    codex.config(bare).write_text(usual)  # a running Codex keeps the keys that it started with
    assert a.answer_to(bare.play("r", say("Still"))) == "Still"


def test_codex_behind_a_wrapper_that_gives_it_other_settings(bare):
    codex = driver("codex")
    codex.prepare(bare, bare.folder("work/a"))
    keys = 'tui.keymap.composer = {queue = [], submit = "ctrl-enter"}\ntui.keymap.editor.insert_newline = "enter"\n'
    bare.write("other/config.toml", keys + (bare.home / ".codex/config.toml").read_text())
    bare.script("codex", f'CODEX_HOME=~/other exec {programs.installed()["codex"]} "$@"')
    assert bare.start(codex).answer_to(bare.play("p", say("Arrived"))) == "Arrived"


def test_gemini_with_its_keys_rebound_in_vim_mode_and_no_title(bare):
    gemini = driver("gemini")
    settings = bare.home / ".gemini" / "settings.json"
    display = '"ui": {"hideWindowTitle": true, "loadingPhrases": "all"}, "general": {"vimMode": true, '
    settings.write_text(settings.read_text().replace('"general": {', display))
    swaps = {"input.submit": ("enter", "ctrl+q"), "basic.confirm": ("enter", "ctrl+q")}
    entries = [
        ({"command": f"-{name}", "key": old}, {"command": name, "key": new}) for name, (old, new) in swaps.items()
    ]
    bare.write(".gemini/keybindings.json", [entry for pair in entries for entry in pair])
    a = bare.start(gemini)
    is_interrupted_and_goes_on(bare, a)
    message = a.send(bare.play("p", call(gemini.asking("touch made")), say("Done")))
    answer(bare, a, "allow")
    assert bare.client.wait_message(message["id"], timeout=60)["answer"] == "Done"


def test_pis_trust_dialog_with_its_keys_unbound(bare):
    driver("pi")
    bare.write(".pi/agent/keybindings.json", {f"tui.select.{name}": [] for name in ("up", "down", "confirm", "cancel")})
    (bare.folder("project/.pi") / "settings.json").write_text("{}")
    bare.client.new(bare.root / "project", name="a", agent="pi")
    a = Agent(bare, "a")
    answer(bare, a, "allow")
    a.becomes("idle")


@pytest.mark.parametrize("name", ["pi", "opencode"])
def test_an_agent_that_rejects_its_link_is_driven_by_the_persons_keys(bare, name):
    rejected = {"pi": "--extension", "opencode": "--hostname"}[name]
    refusal = f'[ "$1" = {rejected} ] && echo "Unknown option: {rejected}" && exit 1'
    driver(name)
    bare.script(name, f'{refusal}\nexec {programs.installed()[name]} "$@"')
    pis = {"tui.input.submit": "ctrl+enter", "tui.input.newLine": "enter", "app.interrupt": "ctrl+q"}
    bare.write(".pi/agent/keybindings.json", pis)
    keybinds = {"input_submit": "ctrl+return", "input_newline": "return", "session_interrupt": "ctrl+q"}
    bare.write(".config/opencode/tui.json", {"keybinds": keybinds})
    bare.client.new(bare.folder("project"), name="a", agent=name)
    a = Agent(bare, "a")
    a.send(bare.play("p", THINKING))
    until(lambda: "play:p" in bare.heard(), a.report)
    a.stays("working")
    bare.client.interrupt("a")
    a.becomes("idle")

"""Codex's screens, as captured from the real CLI, and its other evidence in shapes that it cannot be made to give."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.agents.codex import AGENT, hooks, rollout
from roost.agents.codex.collector import CodexCollector
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core.facts import Facts
from roost.core.fold import fold
from roost.core.status import status
from roost.daemon import evidence
from support import macos
from support.scripted_session import Script

SCREENS = {path.stem: path.read_text() for path in (Path(__file__).parent.parent / "recordings/codex").glob("*.ansi")}
COMPOSER = s.Screen("composer")
VIEWS = {
    "composer": COMPOSER,
    "escape-once": COMPOSER,
    "no-colour": COMPOSER,
    "quoting-answer": COMPOSER,
    "draft": replace(COMPOSER, draft="1. first\n\n2. second", error="error"),
    "working": replace(COMPOSER, busy=True),
    "error": replace(COMPOSER, error="error"),
    "interrupted": replace(COMPOSER, error="interrupted"),
    "loading": s.Screen("unrecognised", leads=True),
    **dict.fromkeys(["backtrack", "command-center", "diff", "search"], s.Screen("overlay")),
}
COMMAND = "Would you like to run the following command?"
DIALOGS = {  # the kind, how the title begins, and the number of options
    "command": ("permission", COMMAND, 3),
    "forging-command": ("permission", COMMAND, 2),
    "narrow": ("permission", COMMAND, 2),
    "patch": ("permission", "Would you like to make the following edits?", 3),
    "mcp": ("permission", 'Allow the my-sup MCP server to run tool "ping"?', 4),
    "question": ("question", "Which colour?", 3),
    "form-choice": ("question", "Server: forms Where to?", 2),
    "plan": ("plan", "Implement this plan?", 3),
    "trust": ("trust", "Folder access", 2),
    "update": ("dialog", "Update available", 3),
    "hook-review": ("dialog", "Hooks need review", 3),
    "login": ("dialog", "", 3),
    "model": ("dialog", "Select Model and Effort", 8),
    "new": ("dialog", "Where should the new conversation run?", 2),
    "permissions": ("dialog", "Update Model Permissions", 4),
    **dict.fromkeys(["form-text", "resume-picker", "status"], ("dialog", "A panel is open", 0)),
}
THREAD = "01a2ab7f-909d-7893-b4a4-ec482af79a10"


def screen(name, at=0.0):
    return s.Evidence(at, s.Source.SCREEN, {"text": SCREENS[name]})


def title(word, at):
    return s.Evidence(at, s.Source.STATUS, {"title": f"{word} | {THREAD[:29]}..."})


def hook(event, at, **fields):
    return s.Evidence(at, s.Source.HOOK, {"hook_event_name": event, "turn_id": "t", "session_id": THREAD, **fields})


def request(command, at):
    return hook("PermissionRequest", at, tool_name="Bash", tool_input={"command": command})


def folded(*steps):
    """Evidence, with a tick at each number."""
    facts = Facts("launch", 0.0)
    for step in (title("Ready", 0.0), screen("composer"), 1.0, *steps):
        is_tick = isinstance(step, float)
        facts, _ = fold(
            facts, [s.Report(step, s.Source.ROOST, s.Tick(2700))] if is_tick else evidence.reports(AGENT, [step])
        )
    return facts


@pytest.mark.parametrize("name", sorted(SCREENS))
def test_a_screen_is_read_the_same_when_it_is_redacted(name):
    [seen] = AGENT.read(screen(name))
    redacted = AGENT.redact(screen(name), Mask())
    [blotted] = AGENT.read(s.Evidence(0, s.Source.SCREEN, redacted))
    assert "user" not in redacted["text"]
    if name in VIEWS:
        assert seen == VIEWS[name]
        assert (replace(blotted, draft=""), bool(blotted.draft)) == (replace(seen, draft=""), bool(seen.draft))
    else:
        kind, heading, options = DIALOGS[name]
        assert seen.dialog.title.startswith(heading)
        assert [(each.dialog.kind, len(each.dialog.options)) for each in (seen, blotted)] == [(kind, options)] * 2


def test_a_command_cannot_hide_its_start_behind_a_forged_title():
    assert "$ echo harmless" in AGENT.read(screen("forging-command"))[0].dialog.body


def test_the_only_request_that_fits_fills_in_the_dialog():
    asked = title("[ ! ] Action Required", 3.0), screen("narrow", 3.0), 3.0
    assert [ask.request.detail for ask in folded(request("ls", 2.0), *asked).open_asks] == ["ls"]
    [unsure] = folded(request("ls", 2.0), request("rm -r .", 2.0), *asked).open_asks
    assert unsure.request.detail.endswith("[… 9 lines] ^a view all")


def test_a_request_that_is_over_fills_in_no_later_dialog():
    answered = request("touch made", 2.0), screen("command", 2.5), 2.5, screen("working", 3.0), 3.0
    ended = (
        hook("UserPromptSubmit", 4.0, prompt="p"),
        request("reviewed", 4.1),
        hook("Stop", 5.0),
        screen("composer", 6.0),
    )
    for earlier in (answered, ended):
        facts = folded(*earlier, 7.0, request("ls", 8.0), screen("narrow", 9.0), 9.0)
        assert [ask.request.detail for ask in facts.open_asks] == ["ls"]


def test_a_title_that_trails_a_short_turn_makes_no_second_one():
    turn = hook("UserPromptSubmit", 2.0, prompt="p"), hook("Interrupt", 2.05), 2.5
    facts = folded(*turn, title("⠹ Working", 2.6), title("Ready", 2.6), screen("interrupted", 2.6), 5.0)
    assert [(turn.outcome, turn.unsettled) for turn in facts.recent] == [("interrupted", False)]
    assert status(facts).state == "idle"


def recorded(kind, at, **payload):
    slim = rollout.trim({"type": "event_msg", "payload": {"type": kind, **payload}}, {"acted": True})
    return s.Evidence(at, s.Source.TRANSCRIPT, slim)


@pytest.mark.parametrize("window", [{"model_context_window": 1000}, {}])
@pytest.mark.parametrize("ready_at", [3.01, 3.1])
def test_a_queued_follow_up_shows_no_idle_while_its_hook_and_title_are_late(ready_at, window):
    first = hook("UserPromptSubmit", 2.0, prompt="p"), title("⠹ Working", 2.1), hook("Stop", 3.0)
    gap = [
        title("Ready", ready_at),
        screen("composer", ready_at),
        recorded("task_started", 3.05, turn_id="u", **window),
    ]
    steps = (*first, *sorted(gap, key=lambda piece: piece.at))
    assert [status(folded(*steps, now)).state for now in (3.35, 4.5)] == ["working"] * 2

    second = hook("UserPromptSubmit", 4.6, prompt="q", turn_id="u"), title("⠹ Working", 4.6)
    end = hook("Stop", 5.0, turn_id="u"), title("Ready", 5.1), 5.4
    facts = folded(*steps, 3.35, 4.5, *second, *end)
    assert [(turn.prompts[0].text, turn.outcome) for turn in facts.recent] == [("p", "finished"), ("q", "finished")]
    assert status(facts).state == "idle"


def test_a_compaction_or_a_shell_command_is_no_turn_and_is_over_at_once():
    began = recorded("task_started", 2.0, turn_id="u"), title("⠹ Working", 2.1)
    facts = folded(*began, recorded("task_complete", 3.0, turn_id="u"), title("Ready", 3.1), 3.4)
    assert (status(facts).state, facts.turns) == ("idle", ())


def test_a_turn_runs_on_while_the_title_tells_only_of_starting_servers():
    facts = folded(title("⠴ Starting", 1.5), hook("UserPromptSubmit", 2.0, prompt="p"), screen("working", 2.1), 9.0)
    assert status(facts).state == "working"


def test_a_rollout_is_read_by_whole_lines_and_across_daemons(tmp_path):
    def entry(year, key):
        payload = {"type": "task_complete", "turn_id": key, "last_agent_message": "Done"}
        return json.dumps({"timestamp": f"{year}-01-01T00:00:00Z", "type": "event_msg", "payload": payload}) + "\n"

    path, launched_at, now = tmp_path / "rollout.jsonl", 1e9, 2e9
    path.write_text("x" * 5_000_000 + "\n" + entry(1999, "history") + entry(2020, "first") + entry(2021, "second")[:30])
    first = CodexCollector({"home": ""}, 0, launched_at)
    read = first.collect([hook("UserPromptSubmit", now, transcript_path=str(path))], now)
    with path.open("a") as file:
        file.write(entry(2021, "second")[30:])
    read += CodexCollector(json.loads(json.dumps(first.memory())), 0, launched_at).collect([], now)
    assert [piece.data.get("turn_id") for piece in read] == ["first", "second"]


KEYS = ["hook_event_name", "turn_id", "agent_id", "session_id", "prompt", "tool_name", "tool_input", "command", "cwd"]
KEYS += ["type", "text", "title", "code", "window", "input_tokens", "thread_id"]
WORDS = [*hooks.EVENTS, "Bash", "apply_patch", "task_started", "task_complete", "token_usage_record", "UserMessage"]
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=4,
)
SOURCES = [s.Source.HOOK, s.Source.STATUS, s.Source.TRANSCRIPT, s.Source.SCREEN]


@given(st.fixed_dictionaries(dict.fromkeys(KEYS, st.sampled_from(WORDS) | VALUES)))
def test_evidence_of_any_shape_is_read_and_redacted(data):
    for source in SOURCES:
        piece = s.Evidence(2.0, source, data)
        assert folded(piece, 9.0).ready
        assert isinstance(AGENT.redact(piece, Mask()), dict)


@given(st.sampled_from(sorted(SCREENS)), st.sets(st.integers(0, 45)), st.integers(1, 200))
def test_a_screen_that_is_half_drawn_is_read(name, missing, width):
    text = "\n".join(line[:width] for row, line in enumerate(SCREENS[name].split("\n")) if row not in missing)
    assert isinstance(AGENT.read(s.Evidence(0, s.Source.SCREEN, {"text": text}))[0], s.Screen)


@pytest.mark.linux  # only Linux tells how a file was opened
def test_a_rollout_that_codex_only_reads_is_anothers(tmp_path):
    (tmp_path / "sessions").mkdir()
    own, other = (tmp_path / "sessions" / f"rollout-{name}.jsonl" for name in ("own", "other"))
    for path in (own, other):
        path.write_text(json.dumps({"type": "session_meta", "payload": {"source": "cli"}}) + "\n")
    script = f"(exec 3>>{own} 4<{other}; echo open; exec cat); true"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pane:
        pane.stdout.readline()
        (rollouts := CodexCollector({"home": ""}, pane.pid, 0)).collect([], now=1)
    assert list(rollouts.memory()["main"]) == [str(own)]


def test_where_no_mode_is_told_a_rollout_that_codex_holds_only_briefly_is_anothers(tmp_path, monkeypatch):
    (tmp_path / "sessions").mkdir()
    own, other = (tmp_path / "sessions" / f"rollout-{name}.jsonl" for name in ("own", "other"))
    for path in (own, other):
        path.write_text(json.dumps({"type": "session_meta", "payload": {"source": "cli"}}) + "\n")
    monkeypatch.setattr(psutil.Process, "open_files", macos.without_modes(psutil.Process.open_files))
    script = f"(exec 3>>{own} 4<{other}; echo open; read line; exec 4<&-; echo closed; exec cat); true"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as pane:
        rollouts = CodexCollector({"home": ""}, pane.pid, 0)
        for now in (1, 2):
            pane.stdout.readline()
            rollouts.collect([], now)
            pane.stdin.write(b"\n")
    assert list(rollouts.memory()["main"]) == [str(own)]


def test_a_ready_title_does_not_end_the_start_while_it_is_loading():
    script = Script(has_status=False)
    script.session = replace(script.session, facts=Facts("launch", script.now))

    def shows(name):
        [screen] = AGENT.read(s.Evidence(0, s.Source.SCREEN, {"text": SCREENS[name]}))
        return script.hear(s.Activity("resting", in_title=True), screen).wait(3).state

    assert [shows("loading"), shows("composer")] == ["starting", "idle/new"]

"""opencode's command line, screens and records, without running it."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost import RoostError, agents
from roost.agents.base import KeyAnswer, Launch
from roost.agents.opencode import screen
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core.requests import Answer

OPENCODE = agents.AGENTS["opencode"]
SCREENS = Path(__file__).parent.parent / "recordings" / "opencode"


@pytest.fixture
def launch(tmp_path):
    return Launch(("opencode",), (), str(tmp_path), {}, tmp_path, "/spool/launch", "tmux")


def capture(name):
    return (SCREENS / f"{name}.screen").read_text()


def test_each_launch_has_a_password_of_its_own(launch):
    assert len({OPENCODE.prepare(launch).env["OPENCODE_SERVER_PASSWORD"] for _ in range(2)}) == 2


def test_a_model_that_it_would_ignore_is_refused(launch):
    with pytest.raises(RoostError, match="PROVIDER/MODEL"):
        OPENCODE.prepare(replace(launch, args=("--model=sonnet",)))
    resuming = replace(launch, args=("--pure", "-m", "a/new"), conversation="ses_1")
    assert OPENCODE.prepare(replace(resuming, previous_memory={"model": "a/new"})).memory["model"] == "a/new"
    with pytest.raises(RoostError, match="only with its last model"):
        OPENCODE.prepare(replace(resuming, previous_memory={"model": None}))


def test_the_minimal_interface_is_refused_at_once(launch):
    with pytest.raises(RoostError, match="with --mini"):
        OPENCODE.prepare(replace(launch, args=("--mini",)))


@pytest.mark.parametrize("args", [("--hostname", "0.0.0.0"), ("--port=1",), ("--mdns",)])
def test_the_server_cannot_be_moved(launch, args):
    with pytest.raises(RoostError, match="on loopback itself"):
        OPENCODE.prepare(replace(launch, args=args))


def test_resume_keeps_the_agent_and_drops_the_first_prompt(launch):
    args = ("--prompt", "go", "-c", "--fork", "--agent", "plan", "--auto")
    plan = OPENCODE.prepare(replace(launch, args=args, conversation="ses_1"))
    assert (plan.argv[5:], plan.memory["mode"]) == (["--session", "ses_1", "--agent", "plan", "--auto"], "plan")
    assert OPENCODE.inherited_args(args) == ["--agent", "plan"]


def test_a_daemon_with_no_opencode_does_not_load_httpx():
    subprocess.run([sys.executable, "-c", "import sys, roost.agents; sys.exit('httpx' in sys.modules)"], check=True)


def gist(shown):
    dialog = shown.dialog
    return shown.view, bool(shown.draft), shown.busy, shown.retrying, dialog and (dialog.kind, dialog.cursor)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "start": ("composer", False, False, False, None),
        "draft-below-a-quoted-dialog": ("composer", True, False, False, None),
        "shell-mode": ("composer", True, False, False, None),
        "working": ("composer", False, True, False, None),
        "retrying": ("composer", False, True, True, None),
        "palette": ("overlay", False, False, False, None),
        "permission": ("dialog", False, False, False, ("permission", 0)),
        "permission-on-always": ("dialog", False, False, False, ("permission", 1)),
        "question": ("dialog", False, False, False, ("question", None)),
        "confirm-always": ("unrecognised", False, False, False, None),
    }.items(),
)
def test_a_screen_reads_the_same_when_redacted(name, expected):
    seen = s.Evidence(0, s.Source.SCREEN, {"text": capture(name)})
    redacted = replace(seen, data=OPENCODE.redact(seen, Mask()))
    assert [gist(*OPENCODE.read(seen)), gist(*OPENCODE.read(redacted))] == [expected, expected]
    assert not any(word in redacted.data["text"] for word in ("thought", "touch", "user", "bird"))


def test_it_is_not_drawn_until_the_composer_names_its_mode():
    loading = "\n".join(row.partition("┃")[0] + "┃" if "Build" in row else row for row in capture("start").split("\n"))
    assert [screen.view(shown, "", screen.TerminalView()).is_drawn for shown in (loading, capture("start"))] == [
        False,
        True,
    ]


def test_keys_allow_only_while_the_cursor_is_on_once():
    dialogs = (OPENCODE.screen(capture(name)).dialog for name in ("permission", "permission-on-always"))
    assert [OPENCODE.key_answer(dialog, Answer("allow")) for dialog in dialogs] == [KeyAnswer("Allow once"), None]


def test_the_start_screen_and_the_mode_outlast_a_menu_that_covers_them():
    start = screen.view(capture("start"), "OpenCode", screen.TerminalView())
    covered = screen.view(capture("palette"), "OpenCode", start)
    assert (covered.is_start, covered.mode) == (True, "Build · scripted Anthropic")
    assert not screen.view(capture("working"), "OpenCode", covered).is_start


def test_a_long_title_is_known_by_its_beginning_and_a_short_one_is_not():
    long = "A title that is too long for the terminal to show"
    shown = screen.view("", f"OC | {long[:37]}...", screen.TerminalView()).title
    assert [screen.is_titled({"title": long}, title) for title in (shown, "A title")] == [True, False]


VOCABULARY = """record status prompt reply ended asked closed subagent busy waiting failed state turn id text outcome
    request questions options metadata always input http_status window ┃ ╹▀ ──"""
WORDS = st.sampled_from(VOCABULARY.split())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.lists(WORDS).map("\n".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
)


@pytest.mark.parametrize("name", ["opencode", "pi"])
@given(WORDS, st.dictionaries(WORDS, JSON, max_size=8), st.sampled_from(["status", "hook", "screen"]))
def test_a_record_of_any_shape_is_read_or_called_unreadable(name, kind, fields, source):
    piece = s.Evidence(0, s.Source(source), {"id": "1"} | fields | {"record": kind})
    assert agents.AGENTS[name].read(piece)
    assert agents.AGENTS[name].redact(piece, Mask()).keys() == piece.data.keys()


@pytest.mark.parametrize(("started_by", "password"), [({"OPENCODE_PID": "1"}, False), ({}, True)])
def test_a_shell_has_the_password_only_until_opencode_runs(launch, started_by, password):
    env = OPENCODE.prepare(replace(launch, env={"PATH": os.defpath, "SHELL": "/bin/sh"})).env
    for shell in (env["SHELL"], "bash"):
        variables = subprocess.run([shell, "-c", "env"], env=env | started_by, capture_output=True, text=True).stdout
        assert ("PATH=" in variables, env["OPENCODE_SERVER_PASSWORD"] in variables) == (True, password)

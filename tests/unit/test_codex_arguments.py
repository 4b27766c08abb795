import tomllib
from dataclasses import replace

import pytest

from roost.agents.base import Launch
from roost.agents.codex import AGENT
from roost.agents.codex.launch_plan import GRACE


def argv(tmp_path, *args, **fields):
    launch = Launch(("codex",), args, "/work", {"HOME": str(tmp_path)}, tmp_path, '/spool/it\'s "é"', "tmux", **fields)
    return AGENT.prepare(replace(launch, tools="http://127.0.0.1:1/mcp")).argv[1:]


def settings(words):
    return tomllib.loads("\n".join(word for word in words if word.startswith("hooks")))["hooks"]


def test_only_roosts_hooks_are_vouched_for_beside_the_persons(tmp_path):
    theirs = 'hooks={Stop=[{hooks=[{type="command",command="mine"}]}],state={kept={enabled=false}}}'
    hooks = settings(argv(tmp_path, f"--config={theirs}"))
    mine, roosts = (group["hooks"][0]["command"] for group in hooks["Stop"])
    assert (mine, '"é"' in roosts) == ("mine", True)
    assert [key for key in hooks["state"] if ":stop:" in key] == ["/<session-flags>/config.toml:stop:1:0"]
    assert hooks["state"]["kept"] == {"enabled": False}


def test_a_session_passes_on_its_limits_and_the_last_of_each_stands(tmp_path):
    parent = ["-sread-only", "--search", "a prompt", "-a", "never", "-c", "approvals_reviewer=user", "-c", "model=x"]
    inherited = AGENT.inherited_args(parent)
    assert inherited == ["-sread-only", "-a", "never", "-c", "approvals_reviewer=user"]
    child = argv(tmp_path, *inherited, "--sandbox=workspace-write", rejected=frozenset({"-c settings"}))
    assert child == ["--no-daemon", *inherited[1:], "--sandbox=workspace-write"]


def test_resume_repeats_neither_a_prompt_nor_the_choice_of_a_conversation(tmp_path):
    (day := tmp_path / "other" / "sessions" / "2026").mkdir(parents=True)
    (day / "rollout-id.jsonl").touch()
    args = ["-m", "big", "resume", "--last", "--search", "go on", "-i", "a.png", "b.png", "--worktree", "--", "-s"]
    launch = Launch(("codex",), tuple(args), "/", {}, tmp_path, "", "", "id", {"home": str(tmp_path / "other")})
    plan = AGENT.prepare(launch)
    assert plan.argv[plan.argv.index("-m") :] == ["-m", "big", "--search", "resume", "id"]
    assert plan.env == {"CODEX_HOME": str(tmp_path / "other")}


@pytest.mark.parametrize(
    ("error", "gone"),
    [
        ("Error: unknown configuration field `hooks.Interrupt` for -c/--config.", {"hooks.Interrupt"}),
        ("Error: unknown configuration field `tui.terminal_title` for -c/--config.", {"tui.terminal_title"}),
        ("Error: unknown configuration field `mcp_servers.roost.url` for -c/--config.", {"mcp_servers.roost", GRACE}),
        (f"Error: unknown configuration field `{GRACE}` for -c/--config.", {GRACE}),
        ("ERROR: --no-daemon cannot be used with --remote.", {"--no-daemon"}),
        ("error: unexpected argument '--nope' found\nUsage: codex --no-daemon [PROMPT]", set()),
    ],
)
def test_only_what_was_rejected_is_left_out(tmp_path, error, gone):
    whole, rest = argv(tmp_path), argv(tmp_path, rejected=frozenset({AGENT.rejected_option(error)}))
    assert {word.split("=")[0] for word in whole} - {word.split("=")[0] for word in rest} == gone

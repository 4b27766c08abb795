"""A request that a person's own hook may decide is no ask until that hook has had its time."""

import json

import pytest

from roost.agents.claude import hook_settings
from roost.core import deferred_asks
from roost.core import signals as s
from support.scripted_session import Script, made, raised

CALL, CHANNEL = made("Bash"), "channel-Bash"
PROMPT = s.Screen("dialog", dialog=s.Dialog("permission", "Bash", "Bash", ("Yes", "No"), 0))


def deferred(call=CALL):
    a = Script().begin().hear(s.ToolCalled("call", call))
    shown = [] if call.subagent else [s.Activity("waiting", waiting_for="permission"), PROMPT]
    return a.hear(s.AskDeferred(CHANNEL, 10), raised(call), *shown)


@pytest.mark.parametrize("sign", [s.Activity("busy"), s.ChannelClosed(CHANNEL), s.ReplyTaken("call", allowed=True)])
def test_one_that_is_decided_leaves_no_trace(sign):
    a = deferred().wait(4).hear(sign).wait(0.3).hear(s.Activity("busy")).wait(60)
    assert (a.history[-1], "needs_input" in a.history, a.asks, a.alerts) == ("working", False, {}, [])


def test_a_hidden_one_is_decided_by_its_tools_return():
    a = deferred(made("Bash", subagent="child")).wait(1).hear(s.ToolReturned("call")).wait(60)
    assert (a.state, a.asks) == ("working", {})


@pytest.mark.parametrize("is_drawn", [True, False])
def test_a_hidden_one_is_let_go_and_is_an_ask_only_if_it_is_then_drawn(is_drawn):
    a = deferred(made("Bash", subagent="child"))
    assert [deferred_asks.held_channels(a.wait(seconds).facts) for seconds in (9.9, 0.2)] == [{CHANNEL}, set()]
    a.hear(s.ChannelClosed(CHANNEL), *([s.Activity("waiting", waiting_for="permission")] if is_drawn else []))
    assert [ask.subagent for ask in a.wait(60).facts.open_asks] == (["child"] if is_drawn else [])
    assert a.facts.deferrals == ()


def test_one_that_is_not_decided_becomes_an_ask_at_the_limit():
    a = deferred()
    assert [a.wait(9.9).state, a.wait(0.2).state] == ["working", "needs_input/permission"]
    assert ([ask.channel for ask in a.facts.open_asks], len(a.alerts)) == ([CHANNEL], 1)


def test_the_end_of_the_hook_shortens_the_wait_and_raises_one_ask():
    a = deferred().wait(1).hear(s.AskDeferred(CHANNEL, 0.5)).wait(0.6)
    assert a.open == a.hear(s.AskDeferred(CHANNEL, 0.5)).wait(20).open == ["Bash"]


def test_a_prompt_that_outlasts_roosts_hook_is_an_ask_from_the_screen():
    a = deferred().wait(1).hear(s.ChannelClosed(CHANNEL), PROMPT).wait(1)
    assert [ask.source for ask in a.facts.open_asks] == [s.Source.SCREEN]


def hooks(matcher="", **handler):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "mine", **handler}]}
    return {"hooks": {"PermissionRequest": [group]}}


@pytest.fixture
def finds(tmp_path, monkeypatch):
    monkeypatch.setattr(hook_settings, "MANAGED_FOLDERS", (str(tmp_path / "managed"),))

    def finds(files, *args, folder="project", skills=(), **request):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text.replace("ROOT", str(tmp_path)))
        return bool(
            hook_settings.permission_handlers(
                {"tool_name": "Bash", **request},
                str(tmp_path / "config"),
                [str(tmp_path / folder)],
                args,
                [str(tmp_path / skill) for skill in skills],
            )
        )

    return finds


@pytest.mark.parametrize(
    "file",
    [
        "config/settings.json",
        "config/remote-settings.json",
        "project/.claude/settings.json",
        "project/.claude/settings.local.json",
        "managed/managed-settings.json",
        "managed/managed-settings.d/10-hooks.json",
    ],
)
def test_each_file_of_settings_is_read(finds, file):
    assert [finds({}), finds({file: hooks()})] == [False, True]


def test_a_worktree_has_its_main_checkouts_settings(finds):
    files = {"tree/.git": "gitdir: ROOT/project/.git/worktrees/tree\n", "project/.claude/settings.local.json": hooks()}
    assert finds(files, folder="tree/apps/web")


def test_the_command_line_is_read(finds):
    assert finds({}, "--verbose", "--settings", json.dumps(hooks()))
    assert finds({"project/mine.json": hooks()}, "--settings=mine.json")
    assert finds({"project/one/hooks/hooks.json": hooks()}, "--plugin-dir", "one")
    assert finds({"project/two/.claude-plugin/plugin.json": hooks()}, "--plugin-dir", "two")


@pytest.mark.parametrize("is_enabled", [True, False])
def test_an_installed_plugin_counts_while_it_is_enabled(finds, is_enabled):
    files = {
        "config/settings.json": {"enabledPlugins": {"guard@shop": True}},
        "project/.claude/settings.json": {"enabledPlugins": {"guard@shop": is_enabled}},
        "config/plugins/installed_plugins.json": {"plugins": {"guard@shop": [{"installPath": "ROOT/cache"}]}},
        "cache/.claude-plugin/plugin.json": {"hooks": ["./more.json"]},
        "cache/more.json": hooks(),
    }
    assert finds(files) == is_enabled


FRONT_MATTER = """---
name: "guard"
description: Use when: it is not valid YAML
hooks:
  PermissionRequest:

    - matcher: Bash
      hooks: [{type: command, command: mine}]
model: opus
---
"""


def test_a_skill_counts_once_it_is_loaded(finds):
    files = {"config/skills/guard/SKILL.md": FRONT_MATTER.replace("\n", "\r\n")}
    assert [finds(files), finds(files, skills=["config/skills/guard"])] == [False, True]


@pytest.mark.parametrize("root", ["config", "project/.claude", "project/apps/.claude", "added/.claude"])
def test_commands_count_and_agents_count_for_their_own_calls(finds, root):
    def found(files, **request):
        return finds(files, "--add-dir", "other", "../../../added", folder="project/apps/web", **request)

    files = {f"{root}/agents/team/file.md": FRONT_MATTER, "project/apps/web/README": ""}
    assert [found(files), found({}, agent_type="other"), found({}, agent_type="guard")] == [False, False, True]
    assert found({f"{root}/commands/git/push.md": FRONT_MATTER})


def test_an_agent_on_the_command_line_counts(finds):
    given = ("--agents", json.dumps({"guard": hooks()}))
    assert [finds({}, *given), finds({}, *given, agent_type="guard")] == [False, True]


@pytest.mark.parametrize("text", ["Text\n" + FRONT_MATTER, FRONT_MATTER.replace("}]", ""), FRONT_MATTER[:-4]])
def test_broken_front_matter_is_passed_over(finds, text):
    assert not finds({"config/commands/push.md": text})


def test_a_matcher_must_fit_the_tool(finds):
    fitting, others = ["*", "Edit|Bash", "Edit, Bash", "^Ba.*", "(?!Edit)"], ["Edit", "Bas", "mcp__.*"]
    assert [matcher for matcher in fitting + others if finds({"config/settings.json": hooks(matcher)})] == fitting


@pytest.mark.parametrize("content", ["{", "[]", {"hooks": {"PermissionRequest": [1]}}, hooks(**{"async": True})])
def test_what_can_decide_nothing_is_passed_over(finds, content):
    assert not finds({"config/settings.json": content})

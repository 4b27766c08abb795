"""Claude Code under an organisation's managed settings.

Those are files in /etc, which a test must not write. A script gives the refusals that 2.1.358 was seen to give.
"""

import shlex

import pytest

from support.model_steps import say

SIDELOADING = (
    "is disabled by your organization's managed settings (disableSideloadFlags). Plugins, custom agents, and MCP"
    " servers can only be loaded from sources your administrator has approved."
)
REFUSALS = {
    "hooks, tools": {flag: f"{flag} {SIDELOADING}" for flag in ("--plugin-dir", "--mcp-config")},
    "tools": {"--mcp-config": "You cannot dynamically configure MCP servers when an enterprise MCP config is present"},
}


@pytest.mark.parametrize("forbidden", REFUSALS)
def test_what_they_forbid_is_left_out_and_is_no_bug(world, forbidden):
    cases = "".join(f"*{flag}*) echo {shlex.quote(said)} >&2; exit 1;; " for flag, said in REFUSALS[forbidden].items())
    world.wrap("claude", f'case "$*" in {cases}esac\nexec "$real" "$@"')
    a = world.claude()
    assert a.answer_to(world.play("p", say("Hello"))) == "Hello"
    assert f"the agent's managed settings forbid roost's {forbidden}" in world.roost("explain", "a").stdout
    report = world.roost("doctor").stdout
    assert "managed settings forbid" in report
    assert "bug report" not in report and "this version" not in report

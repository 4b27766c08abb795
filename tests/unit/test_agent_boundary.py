"""A new agent is a new folder only for as long as nothing else knows one agent from another."""

import re
from pathlib import Path

import roost
from roost import agents

SOURCE = Path(roost.__file__).parent
NAMES = {"claude", "codex", "gemini", "opencode", "pi", *agents.AGENTS}
NAME = re.compile(rf"(?i)(?<![a-z])({'|'.join(NAMES)})(?![a-z])")


def test_no_module_outside_agents_names_an_agent():
    modules = [path for path in SOURCE.rglob("*.py") if SOURCE / "agents" not in path.parents]
    assert SOURCE / "core" / "fold.py" in modules
    assert [
        f"{path.relative_to(SOURCE)}:{number}: {line}"
        for path in modules
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
        if NAME.search(line)
    ] == []

"""Sessions that wait at a tick list, or at something that roost cannot read."""

import json
from pathlib import Path

from support.world import Agent


def project_with_servers(world, count):
    folder = world.folder("work/project")
    servers = {f"s{n}": {"command": "true"} for n in range(1, count + 1)}
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return folder


def enabled_servers(agent):
    settings = json.loads((agent.folder / ".claude" / "settings.local.json").read_text())
    return set(settings.get("enabledMcpjsonServers", ()))


def unreadable_program(world, name="a"):
    """It waits for a line, and has no rules for its screen."""
    steps = ["roost report idle", "echo 'Launch? Type its code'", "roost report needs_input", "read code"]
    world.script("launcher", "\n".join([*steps, "roost report idle", "exec cat"]))
    (descriptions := Path(world.paths.agents)).mkdir(exist_ok=True)
    (descriptions / "launcher.toml").write_text('command = "launcher"')
    world.roost("new", str(world.folder(f"work/{name}")), "--name", name, "--agent", "launcher")
    return Agent(world, name)

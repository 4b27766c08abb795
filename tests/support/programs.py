"""The agent CLIs that `make test` installs."""

from pathlib import Path

MODULES = Path(__file__).parent.parent / "agents" / "node_modules"


def installed():
    """By command. Each is the maker's own binary, so that no install script need run."""
    found = {"claude": sorted(MODULES.glob("@anthropic-ai/claude-code-*/claude"))}
    return {command: paths[0] for command, paths in found.items() if paths}

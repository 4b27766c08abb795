"""The agent CLIs that `make test` installs, or `make compat`."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

FOLDER = Path(os.environ.get("ROOST_TEST_AGENTS") or Path(__file__).parent.parent / "agents").resolve()
# Where npm's own link needs an install script to have run, the maker's binary is used directly.
PATTERNS = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": ".bin/codex",
    "gemini": ".bin/gemini",
    "opencode": "opencode-*-*/bin/opencode",
    "pi": ".bin/pi",
}
QUICK_START = {
    # opencode spends half of its start on reading its catalogue of every provider's models.
    "OPENCODE_MODELS_PATH": str(Path(__file__).with_name("opencode_models.json")),
    # Node would compile Gemini CLI and Pi anew in each scratch home.
    "NODE_COMPILE_CACHE": str(FOLDER / "node_modules" / ".compiled"),
    # Claude Code and opencode run on Bun, and a test is over before its optimising compiler pays off.
    "BUN_JSC_useDFGJIT": "0",
    # Or each Claude Code runs git to clone a marketplace that it cannot reach.
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
}


@functools.cache
def installed():
    """By command."""
    found = {
        command: sorted((FOLDER / "node_modules").glob(pattern), key=lambda path: len(str(path)))
        for command, pattern in PATTERNS.items()
    }
    programs = {command: paths[0] for command, paths in found.items() if paths}
    if node := shutil.which("node", path=FOLDER / "node" / "bin") or shutil.which("node"):
        version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        programs["node"] = Path(node)
        if tuple(map(int, version.lstrip("v").split(".")[:2])) < (22, 19):
            programs.pop("pi", None)
    return programs

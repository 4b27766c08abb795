"""Claude Code's part in `roost demo`, as `roost.demo.agent_choice.DemoAgent` describes it."""

import sys
from pathlib import Path

from roost.core.signals import Json

TITLE = "Claude Code"
# The stand-in is imported from its own folder, so that it does not spend time importing roost.
_RUN_STAND_IN = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import stand_in.__main__"
STAND_IN = (sys.executable, "-I", "-S", "-c", _RUN_STAND_IN)

ASKING = ("--permission-mode", "manual")
UNASKING = (*ASKING, "--allowedTools", "Bash")
PERMISSION_PROMPT = "Do you want to proceed?"
APPROVE_KEY = "Enter"
# Other server errors are retried for minutes.
OUTAGE: Json = {"status": 529, "error": "overloaded_error", "say": "Overloaded"}


def shell(command: str, *, background: bool = False) -> Json:
    """Return the scripted step in which the model runs a command."""
    input = {"command": command, "description": f"Run {command}", "run_in_background": background}
    return {"tools": [{"name": "Bash", "input": input}]}


def question(text: str, options: dict[str, str]) -> Json:
    """Return the scripted step in which the model asks the user. `options` maps each label to its description."""
    offered = [{"label": label, "description": description} for label, description in options.items()]
    asked = {"question": text, "header": "Question", "options": offered, "multiSelect": False}
    return {"tools": [{"name": "AskUserQuestion", "input": {"questions": [asked]}}]}

"""The parts of the manual that are made from the code. Each stands between two marks in a page under docs/."""

import re
from pathlib import Path

from . import api, cli, client, settings, states, tools

DOCS = Path(__file__).parents[2] / "docs"
PARTS = {
    "architecture.md": states.diagram,
    "reference/cli.md": cli.reference,
    "reference/settings.md": settings.reference,
    "reference/http.md": api.reference,
    "reference/mcp.md": tools.reference,
    "reference/python.md": client.reference,
}
_BEGIN, _END = "<!-- `make docs` writes from here -->", "<!-- to here -->"


def fresh(page: str) -> str:
    """The page as the code would have it now."""
    before, _, after = re.split(f"{_BEGIN}|{_END}", (DOCS / page).read_text("utf-8"))
    return "\n\n".join([before + _BEGIN, *PARTS[page](), _END + after])

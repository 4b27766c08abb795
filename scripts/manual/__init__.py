"""Generates parts of the manual from the code. Each part goes between two markers in a page under docs/."""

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
    """Return the page with its generated part brought up to date."""
    before, _, after = re.split(f"{_BEGIN}|{_END}", (DOCS / page).read_text("utf-8"))
    return "\n\n".join([before + _BEGIN, *PARTS[page](), _END + after])

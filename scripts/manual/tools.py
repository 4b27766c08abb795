"""Generates the reference of MCP tools from what the two servers list."""

import asyncio
from collections.abc import Iterator

from roost.api import tools
from roost.cli import mcp_tools
from roost.features.registry import PLUGINS

from .markdown import Schema, table


def reference() -> Iterator[str]:
    for title, server in (("For sessions", tools.server(None, PLUGINS)), ("For your own clients", mcp_tools.server())):
        rows = [(f"`{t.name}`", _arguments(t.input_schema), t.description) for t in asyncio.run(server.list_tools())]
        yield f"## {title}"
        yield table(("Tool", "Arguments", "Does"), rows)


def _arguments(schema: Schema) -> str:
    return ", ".join(f"`{name}`{'' if name in schema.get('required', ()) else '?'}" for name in schema["properties"])

"""Helpers for writing Markdown tables, and for describing JSON schemas in words."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

Schema = dict[str, Any]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(line(cell).replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def line(text: str | None) -> str:
    return " ".join((text or "").split())


def literal(value: object) -> str:
    return f"`{json.dumps(value)}`"


def type_name(schema: Schema) -> str:
    """Describe a schema's type. A named object becomes a link to the heading with that name."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(type_name, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "items" in schema:
        return f"list of {type_name(schema['items'])}"
    return schema.get("type", "any") + bounds(schema)


def bounds(schema: Schema) -> str:
    signs = {"exclusiveMinimum": "over", "minimum": "from", "maximum": "up to"}
    said = [f"{words} {schema[key]:,.6f}".rstrip("0").rstrip(".") for key, words in signs.items() if key in schema]
    return f" ({' '.join(said)})" if said else ""

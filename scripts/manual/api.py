"""Generates the reference of routes and objects from the OpenAPI description."""

from collections import defaultdict
from collections.abc import Iterator

from roost.api import app
from roost.features.registry import PLUGINS

from .markdown import Schema, line, literal, table, type_name


def reference() -> Iterator[str]:
    described = app.create(None, PLUGINS, None, None).openapi()  # no request is served, so no daemon is needed
    by_tag = defaultdict(list)
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            by_tag[route["tags"][0]].append(_route(f"{method.upper()} {path}", route))
    for tag, rows in by_tag.items():
        yield f"## Routes: {tag}"
        yield table(("Route", "Takes", "Returns", "Does"), rows)
    yield "## Objects"
    for name, schema in described["components"]["schemas"].items():
        yield f"### {name}"
        if "description" in schema:
            yield line(schema["description"])
        yield _keys(schema) if "properties" in schema else type_name(schema)


def _route(name: str, route: Schema) -> tuple[str, ...]:
    takes = [f"`?{given['name']}`" for given in route.get("parameters", ()) if given["in"] == "query"]
    takes += [_content(route["requestBody"])] if "requestBody" in route else []
    success = next(response for status, response in route["responses"].items() if status.startswith("2"))
    return f"`{name}`", ", ".join(takes), _content(success), route.get("description", "")


def _content(body: Schema) -> str:
    as_json = body["content"].get("application/json")
    return type_name(as_json["schema"]) if as_json else "bytes"


def _keys(schema: Schema) -> str:
    rows = []
    for name, key in schema["properties"].items():
        default = "" if key.get("default") in (None, [], "") else f"Default: {literal(key['default'])}."
        optional = "" if name in schema.get("required", ()) else "?"
        rows.append((f"`{name}`{optional}", type_name(key), f"{key.get('description', '')} {default}".strip()))
    columns = 3 if any(meaning for *_, meaning in rows) else 2
    return table(("Key", "Type", "Meaning")[:columns], [row[:columns] for row in rows])

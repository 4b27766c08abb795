"""Lists the public surface as the code has it now, one fact a line. `python -m surface.listings` writes the files.

Help texts and the names of private classes are left out, since they may change freely.
"""

import ast
import asyncio
import importlib
import inspect
import json
import pkgutil
import re
from pathlib import Path
from unittest.mock import Mock

from pydantic import TypeAdapter
from typing_extensions import TypedDict, get_type_hints, is_typeddict

import roost
from roost import Client, RoostError, settings, views
from roost.api import app, tools
from roost.cli import commands, mcp_tools
from roost.cli.arguments import ExitStatus, status_of_error
from roost.features.registry import PLUGINS
from roost.slack.commands import USAGE

FOLDER = Path(__file__).parent


def commands_and_flags():
    for command in sorted(commands.COMMANDS):
        for verb in sorted(commands.verbs(command)) or [None]:
            parser = commands.parser_of(command, verb)
            positional = [action for action in parser._actions if not action.option_strings]
            flags = [action for action in parser._actions if action.option_strings and action.dest != "help"]
            yield " ".join([parser.prog, *map(_values, positional)])
            for flag in sorted(flags, key=lambda flag: flag.option_strings):
                words = ["/".join(flag.option_strings), _values(flag), "(required)" if flag.required else ""]
                yield " ".join([parser.prog, *filter(None, words)])
    yield from (f"/roost {command}" for command in sorted(USAGE))
    yield "exit statuses: " + " ".join(
        map(str, sorted(value for name, value in vars(ExitStatus).items() if name.isupper()))
    )


def _values(action):
    value = "|".join(action.choices) if action.choices else "VALUE"
    return {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)


def routes():
    described = _api().openapi()
    inlined = described["components"]["schemas"]
    for path, methods in sorted(described["paths"].items()):
        for method, route in sorted(methods.items()):
            name = f"{method.upper()} {path}"
            status, success = next(each for each in route["responses"].items() if each[0].startswith("2"))
            yield f"{name} -> {status} {_type(_body(success))}"
            for given in sorted(route.get("parameters", ()), key=lambda given: given["name"]):
                if given["in"] != "path":
                    yield f"{name} {given['in']} {_key(given['name'], given['schema'], given['required'], inlined)}"
            if "application/json" in route.get("requestBody", {}).get("content", ()):
                yield from (f"{name} body {key}" for key in _keys(_body(route["requestBody"]), inlined))


def _body(described):
    return described["content"]["application/json"]["schema"]


def json_keys():
    """The types that `roost.views` exports, and the keys of every object in it."""
    exported = [name for name, value in vars(views).items() if not (name.startswith("_") or inspect.ismodule(value))]
    yield from (f"roost.views.{name}" for name in sorted(exported))
    objects = []
    for module in _modules(views):
        for name, value in vars(module).items():
            if is_typeddict(value) and value.__module__ == module.__name__:
                # Before Python 3.12, pydantic takes only the TypedDict of typing_extensions.
                copy = TypedDict(name, get_type_hints(value, include_extras=True), total=value.__total__)
                objects.append([f"{name} {key}" for key in _keys(TypeAdapter(copy).json_schema(), {})])
    yield from (line for lines in sorted(objects) for line in lines)


def errors():
    """Each code that the source raises, with the HTTP status and the exit status that it gives."""
    api, found = _api(), set()
    request = Mock(**{"app.state.runtime.ledger.check_read_error.return_value": None})
    for module in _modules(roost):
        for error in _errors_in(module):
            response = asyncio.run(api.exception_handlers[RoostError](request, error))
            found.add(f"{error.code} http={response.status_code} exit={status_of_error(error)}")
    return sorted(found)


def _errors_in(module):
    """Makes an error for each place where the module gives a literal code to an error, or to a record of one."""
    tree = ast.parse(Path(module.__file__).read_text())
    for scope in tree.body:
        assigned = {ast.unparse(n.targets[0]): n.value for n in ast.walk(scope) if isinstance(n, ast.Assign)}
        for call in (node for node in ast.walk(scope) if isinstance(node, ast.Call) and node.args):
            callee = ast.unparse(call.func)
            kind = _resolve(module, scope.name if callee == "super().__init__" else callee)
            if not (isinstance(kind, type) and kind.__module__.startswith("roost.")):
                continue
            is_error = issubclass(kind, RoostError)
            takes_code = list(inspect.signature(kind.__init__).parameters)[1:3] == ["code", "message"]
            if not (is_error if callee == "super().__init__" else takes_code):
                continue
            code = assigned.get(ast.unparse(call.args[0]), call.args[0])
            for option in (code.body, code.orelse) if isinstance(code, ast.IfExp) else (code,):
                if isinstance(option, ast.Constant):
                    error = RoostError.__new__(kind if is_error else RoostError)
                    RoostError.__init__(error, option.value, "")
                    yield error


def _resolve(module, dotted):
    value = module
    for name in dotted.split("."):
        value = getattr(value, name, None)
    return value


def mcp():
    for title, server in (("session", tools.server(None, PLUGINS)), ("client", mcp_tools.server())):
        for tool in sorted(asyncio.run(server.list_tools()), key=lambda tool: tool.name):
            yield f"{title} {tool.name}"
            schema = tool.input_schema
            yield from (f"{title} {tool.name} {key}" for key in _keys(schema, schema.get("$defs", {})))


def client():
    yield from (f"roost.{name}" for name in sorted(roost.__all__))
    for name, method in inspect.getmembers(Client, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            signature = inspect.signature(method)
            public = [given for given in signature.parameters.values() if not given.name.startswith("_")]
            bare = inspect.Signature([given.replace(annotation=given.empty) for given in public[1:]])
            returns = re.sub(r"\w+\.", "", str(signature.return_annotation))
            yield f"Client.{name}{bare} -> {returns}"
    yield from (f"RoostError.{name}" for name in ("code", "message", "hint") if hasattr(RoostError("", ""), name))


def settings_keys():
    for file, model in (("config.toml", settings.Settings), (settings.REPOSITORY_FILE, settings.RepositorySettings)):
        schema = model.model_json_schema()
        yield from (f"{file} {key}" for key in _settings(schema, schema["$defs"], ""))


def _settings(schema, tables, prefix):
    for name, key in sorted(schema["properties"].items()):
        if ref := key.get("$ref"):
            yield from _settings(tables[_name(ref)], tables, f"{prefix}{name}.")
        elif ref := key.get("additionalProperties", {}).get("$ref"):
            yield from _settings(tables[_name(ref)], tables, f"{prefix}{name}.NAME.")
        else:
            yield prefix + _key(name, key, True, tables)


def _keys(schema, inlined):
    """The keys of an object. A type that is named in `inlined` is written out, since its name is not public."""
    schema = next(option for option in schema.get("anyOf", [schema]) if option.get("type") != "null")
    if "$ref" in schema:
        schema = (inlined or schema["$defs"])[_name(schema["$ref"])]
    required = schema.get("required", ())
    return [_key(name, key, name in required, inlined) for name, key in sorted(schema["properties"].items())]


def _key(name, schema, is_required, inlined):
    default = f" = {json.dumps(schema['default'])}" if "default" in schema else ""
    return f"{name}{'' if is_required else '?'}: {_type(schema, inlined)}{default}"


def _type(schema, inlined=()):
    if "$ref" in schema:
        name = _name(schema["$ref"])
        return _type(inlined[name], inlined) if name in inlined else name.rpartition("__")[2]
    if "anyOf" in schema:
        return " | ".join(sorted(_type(option, inlined) for option in schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " | ".join(sorted(map(json.dumps, schema.get("enum") or [schema["const"]])))
    if "items" in schema:
        return f"[{_type(schema['items'], inlined)}]"
    if "properties" in schema:
        return "{" + ", ".join(_keys(schema, inlined)) + "}"
    return schema.get("type", "any")


def _name(ref):
    return ref.rpartition("/")[2]


def _api():
    """Nothing is served, so nothing need stand behind the routes."""
    return app.create(None, PLUGINS, None, None)


def _modules(package):
    names = (found.name for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
    return [importlib.import_module(name) for name in names if not name.endswith("__main__")]


LISTINGS = {
    "commands.txt": commands_and_flags,
    "routes.txt": routes,
    "json.txt": json_keys,
    "errors.txt": errors,
    "mcp.txt": mcp,
    "client.txt": client,
    "settings.txt": settings_keys,
}

if __name__ == "__main__":
    for file, listing in LISTINGS.items():
        (FOLDER / file).write_text("".join(f"{line}\n" for line in listing()))

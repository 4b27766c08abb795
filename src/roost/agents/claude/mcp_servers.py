"""The MCP servers that a project defines, which Claude Code asks about when it starts.

Its dialog shows five names at a time and not what they run, so roost reads the rest from the project's files.
"""

import re
import shlex
from itertools import pairwise
from pathlib import Path

from roost.agents import config_files, json_fields
from roost.core.requests import Option, Question, Request
from roost.core.signals import Json
from roost.core.text import one_line

LARGEST_FILE = 1_000_000
LONGEST_COMMAND = 2_000
HIDDEN = "HIDDEN"
_SECRET_NAME = r"(?:key|token|secret|passw|auth|header|credential)[\w-]{0,40}"
_SECRET_FLAG = re.compile(rf"(?i)-[\w-]{{0,40}}{_SECRET_NAME}")
_VALUE = re.compile(r"[\w%:./+~=-]+")
# Each pattern hides only characters that cannot form a command, so a project cannot use it to hide one from the user.
_SECRETS = (
    re.compile(r"(://)[\w%:.+~-]{1,500}(?=@)"),
    re.compile(rf"(?i)({_SECRET_NAME}(?:=|: ?(?:Bearer |Basic )?)|Bearer ){_VALUE.pattern}"),
)


def request(folder: str, config: str) -> Request | None:
    """Predict the dialog. The prediction is used only if the screen shows the same count, and names from this list."""
    project = Path(folder)
    servers: Json = {}
    for parent in (*reversed(project.parents), project):
        servers |= json_fields.table(config_files.first_table(parent / ".mcp.json", LARGEST_FILE), "mcpServers")
    for path in (Path(config, "settings.json"), *(project / ".claude").glob("settings*.json")):
        settings = config_files.first_table(path)
        for decided in ("enabledMcpjsonServers", "disabledMcpjsonServers"):
            servers = json_fields.without(servers, *json_fields.texts(settings, decided))
    if len(servers) < 2:
        return None
    title = f"{len(servers)} new MCP servers found in this project"
    options = tuple(Option(name, _command_line(json_fields.table(servers, name))) for name in servers)
    return Request("dialog", title, questions=(Question(title, options),))


def _command_line(server: Json) -> str:
    """Return a server's command or URL, without its `env`, its `headers` or any argument that looks like a secret."""
    address = (json_fields.text(server, "url") or "").partition("?")[0]
    words = [*json_fields.present(server, "command"), *json_fields.texts(server, "args")] or [address]
    shown = (
        HIDDEN if _SECRET_FLAG.fullmatch(flag) and _VALUE.fullmatch(word) else _without_secrets(word)
        for flag, word in pairwise(["", *words])
    )
    return one_line(shlex.join(shown), LONGEST_COMMAND)


def _without_secrets(word: str) -> str:
    for secret in _SECRETS:
        word = secret.sub(rf"\1{HIDDEN}", word)
    return word

"""Reads the hooks that a skill, a command or a subagent declares in the YAML front matter of its Markdown file."""

import re
from dataclasses import dataclass

from roost.agents import config_files
from roost.core.signals import Json

LONGEST = 64 * 1024
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---", re.DOTALL)
# Each key is taken out by itself, because Claude Code accepts descriptions that are not valid YAML.
_NAME = re.compile(r"^name:(.*)", re.MULTILINE)
_HOOKS = re.compile(r"^hooks:.*\n(?:[ \t#].*\n|\n)*", re.MULTILINE)


@dataclass(frozen=True)
class FrontMatter:
    name: str
    settings: Json  # a table with the key `hooks`, as in a settings file


def with_permission_hook(path: str) -> FrontMatter | None:
    """Return the file's front matter if it declares a `PermissionRequest` hook."""
    found = _FRONT_MATTER.match(config_files.head(path, LONGEST))
    if not found or not (hooks := _HOOKS.search(found[1])) or "PermissionRequest" not in hooks[0]:
        return None
    import yaml  # few people have such a hook, so the daemon usually does without this library

    try:
        settings = yaml.safe_load(hooks[0])
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    name = _NAME.search(found[1])
    return FrontMatter(name[1].strip(" \t\"'") if name else "", settings) if isinstance(settings, dict) else None

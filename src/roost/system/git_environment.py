"""The environment in which roost runs the user's git: what roost adds to it, and which part may be stored."""

import os
import re
from collections.abc import Iterable, Mapping

Pairs = tuple[tuple[str, str], ...]

# These say where git, its settings and its filters are. None holds a secret.
_STORED = (
    *("PATH", "HOME", "XDG_CONFIG_HOME", "GIT_EXEC_PATH", "DEVELOPER_DIR"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM", "GIT_LFS_SKIP_SMUDGE"),
    *("LD_LIBRARY_PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "GNUPGHOME", "SOPS_AGE_KEY_FILE"),
)
# Other settings that are given in the environment can hold a token, as `http.extraHeader` and `url.*.insteadOf` do.
_STORED_SETTING = re.compile(r"safe\.\w+|include\.path|core\.(autocrlf|eol|filemode|(attributes|excludes)file)", re.I)
_COUNT = "GIT_CONFIG_COUNT"


def storable(env: Mapping[str, str]) -> Pairs:
    harmless = [(key, value) for key, value in _settings(env) if _STORED_SETTING.fullmatch(key)]
    return tuple(with_settings({name: env[name] for name in _STORED if name in env}, harmless).items())


def restored(stored: Pairs, rest: Mapping[str, str]) -> dict[str, str]:
    """Combine the stored variables with another environment, which may have the secrets. Both PATHs are kept."""
    if not stored:
        return dict(rest)
    kept = dict(stored)
    env = {name: value for name, value in rest.items() if name not in _STORED}
    env |= {name: value for name, value in stored if name in _STORED}
    folders = (folder for each in (kept, rest) for folder in each.get("PATH", os.defpath).split(os.pathsep))
    return with_settings(env | {"PATH": os.pathsep.join(dict.fromkeys(folders))}, _settings(kept))


def with_settings(env: Mapping[str, str], settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the environment with these git settings added after any that it already has."""
    result = dict(env)
    for number, (key, value) in enumerate(settings, start=len(_settings(env))):
        result |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value, _COUNT: str(number + 1)}
    return result


def _settings(env: Mapping[str, str]) -> list[tuple[str, str]]:
    count = env.get(_COUNT, "")
    numbers = range(min(int(count), len(env))) if count.isdecimal() and len(count) < 10 else ()
    return [(env.get(f"GIT_CONFIG_KEY_{n}", ""), env.get(f"GIT_CONFIG_VALUE_{n}", "")) for n in numbers]

"""Finding the Slack API's address, the owner's member ID and the two tokens. The tokens are never stored or logged."""

import os
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from roost import inputs
from roost.errors import RoostError
from roost.operations.context import Env
from roost.settings import SLACK_TOKENS, SettingsFile

BOT_TOKEN, APP_TOKEN = SLACK_TOKENS
_LINE = re.compile(r"""(?:export\s+)?(\w+)\s*[=:]\s*["'“”‘’]?(\S*?)["'“”‘’]?\s*(?:\s#.*)?""", re.IGNORECASE)


@dataclass(frozen=True)
class Credentials:
    owner: str
    api_url: str
    source: str  # where the tokens came from, for error messages
    bot_token: str = field(repr=False)
    app_token: str = field(repr=False)


class CredentialLoader:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings
        self._file = Path(settings.path).with_name("slack.env")
        # They leave the daemon's environment, which alert commands, ssh and git's filters inherit.
        self._from_env = _tokens_in({name: os.environ.pop(name, "") for name in SLACK_TOKENS})

    @property
    def owner(self) -> str | None:
        return self._settings.refresh().slack.owner

    def remember_tokens(self, env: Env) -> None:
        """Keep the tokens from a caller's environment in memory, for later calls to Slack."""
        self._from_env = self._most_complete(env)

    def credentials(self, env: Env = None) -> Credentials:
        """Returns complete credentials, or raises `slack_not_set_up` with what is missing.

        Tokens in `slack.env` override environment variables, which may belong to another Slack app.
        """
        if (owner := self.owner) is None:
            hint = f"Set `owner` under [slack] in {self._settings.path} to your Slack member ID."
            raise RoostError("slack_not_set_up", "Slack is not set up", hint)
        from_file = self._read_file()
        tokens = self._most_complete(env) | from_file
        if missing := [name for name in (BOT_TOKEN, APP_TOKEN) if name not in tokens]:
            hint = f"Put a line such as {missing[0]}=… in {self._file}, with mode 0600, or export it."
            raise RoostError("slack_not_set_up", f"there is no {' and no '.join(missing)}", hint)
        if malformed := [name for name, token in tokens.items() if not re.fullmatch(r"[!-~]+", token)]:
            raise RoostError("slack_not_set_up", f"{malformed[0]} contains invalid characters", "Copy the token again.")
        source = str(self._file) if from_file else "the environment"
        api_url = self._settings.current.slack.api_url.rstrip("/") + "/"
        return Credentials(owner, api_url, source, tokens[BOT_TOKEN], tokens[APP_TOKEN])

    def _most_complete(self, env: Env) -> dict[str, str]:
        """Returns the tokens in `env`, or the remembered ones if there are more of those. The two are never mixed."""
        given = _tokens_in(env or {})
        return given if len(given) >= len(self._from_env) else self._from_env

    def _read_file(self) -> dict[str, str]:
        try:
            if (mode := self._file.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
                message = f"{self._file} has mode {stat.S_IMODE(mode):04o}, so others could use its tokens"
                raise RoostError("slack_not_set_up", message, f"Run: chmod 600 {self._file}")
            text = inputs.decoded(self._file.read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, inputs.NotText) as error:
            cause = error.strerror if isinstance(error, OSError) else f"line {error.line}: {error}"
            raise RoostError("slack_not_set_up", f"cannot read {self._file}: {cause}", "Fix or remove it.") from None
        named = {}
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if found := _LINE.fullmatch(line):
                named[found[1].upper()] = found[2]
            elif line and not line.startswith("#"):
                message = f"{self._file}, line {number}: this is not NAME=VALUE"
                raise RoostError("slack_not_set_up", message, f"It needs a line each for {BOT_TOKEN} and {APP_TOKEN}.")
        return _tokens_in(named)


def _tokens_in(env: Mapping[str, str]) -> dict[str, str]:
    return {name: token for name in (BOT_TOKEN, APP_TOKEN) if (token := env.get(name, "").strip())}

"""config.toml: what can be set, and errors that name the line."""

import difflib
import os
import re
import shlex
import tomllib
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, IPvAnyAddress, ValidationError

from roost import inputs
from roost.errors import RoostError


def _duration(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError('write a duration such as 90, "45m" or "2h"')
    return inputs.seconds(value) if isinstance(value, str) else value


def _absolute(folder: str) -> str:
    if not os.path.isabs(expanded := os.path.expanduser(folder)):
        raise ValueError(f"{folder!r} must begin with / or ~")
    return expanded


def _host_name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F]*(:[0-9a-fA-F]*){2,}", name, re.ASCII):
        raise ValueError(f"{name!r} must be a bare host name, with no scheme, port or wildcard")
    return name.lower()


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _words(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


def _lines(value: object) -> object:
    """Several commands, each of which must succeed."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return " && ".join(f"({each})" if len(value) > 1 else each for each in value)
    return value


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it cannot hold a NUL character")
    return text


def _api_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url.strip()):
        raise ValueError("write an address such as https://example.com/api, with no password")
    return url.strip()


def _member_id(text: str) -> str:
    """One in small letters must have a digit, or it would be taken from a name such as william."""
    if not re.fullmatch(r"[UW][A-Z0-9_]+|(?i:[UW](?=.*[0-9])[A-Z0-9]+)", text.strip()):
        raise ValueError("write a member ID such as U012AB3CD: in Slack, your profile has Copy member ID")
    return text.strip().upper()


REPOSITORY_FILE = ".roost.toml"
LARGEST_REPOSITORY_FILE = 64 * 1024
Word = Annotated[str, AfterValidator(_without_nul)]
Folders = Annotated[tuple[Annotated[str, AfterValidator(_absolute)], ...], BeforeValidator(_listed)]
Duration = Annotated[float, BeforeValidator(_duration), Field(gt=0, allow_inf_nan=False)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


T = TypeVar("T", bound=Table)


class Limits(Table):
    sessions: int = Field(default=8, ge=0)
    depth: int = Field(default=2, ge=0)


class Alerts(Table):
    desktop: bool = True
    urls: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    command: str | None = None


class Web(Table):
    address: IPvAnyAddress = IPv4Address("127.0.0.1")
    port: int = Field(default=7667, ge=0, le=65535, strict=True)
    allowed_hosts: Annotated[tuple[Annotated[str, AfterValidator(_host_name)], ...], BeforeValidator(_listed)] = ()


class Profile(Table):
    agent: str | None = None
    command: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    args: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    env: dict[str, str] = {}


class GitHub(Table):
    api_url: Annotated[str, AfterValidator(_api_url)] | None = None
    poll_seconds: Annotated[Duration, Field(ge=0.05, le=86400)] = 10
    follow: bool = False
    bots: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()


class Slack(Table):
    owner: Annotated[str, AfterValidator(_member_id)] | None = None
    folders: Folders = ()
    api_url: Annotated[str, AfterValidator(_api_url)] = "https://slack.com/api"


class Worktree(Table):
    copied: Annotated[tuple[Word, ...], BeforeValidator(_listed)] = Field(default=(), alias="copy")
    setup: Annotated[Word, BeforeValidator(_lines)] = ""


class Repository(Table):
    """A repository's own file."""

    worktree: Worktree = Worktree()


class Settings(Table):
    background_limit: Duration = 45 * 60
    check_limit: Duration = 10 * 60
    trusted_folders: Folders = ()
    limits: Limits = Limits()
    alerts: Alerts = Alerts()
    github: GitHub = GitHub()
    web: Web = Web()
    slack: Slack = Slack()
    profiles: dict[str, Profile] = {}

    def profile(self, name: str | None) -> Profile:
        if name is not None and name not in self.profiles:
            hint = (
                f"The settings have: {', '.join(self.profiles)}."
                if self.profiles
                else "Add [profiles.NAME] to the settings."
            )
            raise RoostError("unknown_profile", f"there is no profile called {name!r}", hint)
        return Profile() if name is None else self.profiles[name]

    def trusts(self, folder: str) -> bool:
        return any(Path(folder).resolve().is_relative_to(Path(t).resolve()) for t in self.trusted_folders)


class SettingsFile:
    """Follows the file. While it is broken, `current` is the last good version and `problem` says why."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.current = Settings()
        self.problem: RoostError | None = None
        self._stamp: tuple[int, int] | None = None

    def refresh(self) -> Settings:
        try:
            stat = os.stat(self.path)
            stamp = (stat.st_mtime_ns, stat.st_size)
        except OSError:
            stamp = None
        if stamp != self._stamp:
            self._stamp = stamp
            try:
                self.current, self.problem = load(self.path), None
            except RoostError as problem:
                self.problem = problem
        return self.current

    def valid(self) -> Settings:
        self.refresh()
        if self.problem:
            raise self.problem.with_traceback(None)
        return self.current


def load(path: str) -> Settings:
    return _read(path, Settings)


def of_repository(checkout: str) -> Repository:
    """It is read before the repository is trusted, and could be a link to a device."""
    path = os.path.join(checkout, REPOSITORY_FILE)
    if os.path.exists(path) and not (os.path.isfile(path) and os.path.getsize(path) <= LARGEST_REPOSITORY_FILE):
        raise RoostError("bad_settings", f"{path} is not a file of at most 64 KiB", "Mend or remove it.")
    return _read(path, Repository)


def _read(path: str, model: type[T]) -> T:
    try:
        text = inputs.decoded(Path(path).read_bytes())
    except FileNotFoundError:
        return model()
    except OSError as error:
        raise RoostError("bad_settings", f"cannot read {path}: {error.strerror}", "Mend or remove it.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise _broken(path, line, "this is not UTF-8", "Save the file as UTF-8.") from None
    try:
        return model.model_validate(_spelled(tomllib.loads(text), model))
    except tomllib.TOMLDecodeError as error:
        raise _broken(path, *inputs.toml_fault(text, error), "It must be TOML: text goes in straight quotes.") from None
    except ValidationError as error:
        raise _invalid(path, text, error, model) from None


def _spelled(table: dict[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """Known keys as the model spells them, whatever their case and whether with dashes or underscores."""
    spelled: dict[str, Any] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        name = name if name in _keys(model) and name not in spelled and name not in table else key
        inner = _inner(model, name)
        spelled[name] = _spelled(value, inner) if inner and isinstance(value, dict) else value
    return spelled


def _inner(model: type[BaseModel], name: str) -> type[BaseModel] | None:
    kind = model.model_fields[name].annotation if name in model.model_fields else None
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


def _keys(model: type[BaseModel]) -> list[str]:
    keys = [field.alias or name for name, field in model.model_fields.items()]
    return keys + [f"{key}.{name}" for key in keys if (inner := _inner(model, key)) for name in _keys(inner)]


def _invalid(path: str, text: str, error: ValidationError, model: type[BaseModel]) -> RoostError:
    first = error.errors()[0]
    names = [part for part in first["loc"] if isinstance(part, str)]
    key, line = ".".join(names), _line_of(text, names)
    if first["type"] != "extra_forbidden":
        return _broken(path, line, f"`{key}`: {first['msg'].removeprefix('Value error, ')}", "Correct its value.")
    keys = _keys(model)
    by_name = {known.rpartition(".")[2]: known for known in keys}
    close = [by_name[name] for name in difflib.get_close_matches(names[-1].lower(), by_name, n=1)]
    hint = f"Did you mean `{close[0]}`?" if close else f"The keys are: {', '.join(keys)}."
    return _broken(path, line, f"unknown key `{key}`", hint)


def _line_of(text: str, names: list[str]) -> int:
    """The line that sets a key: each part of its path is looked for after the one before."""
    bare = re.sub(r"(?m)^\s*?#.*", lambda comment: "\n" * comment[0].count("\n"), text)
    position = 0
    for name in names:
        spelling = re.escape(name).replace("_", "[-_]")
        if found := re.compile(rf"(?i)(?<![\w-]){spelling}[\"']?\s*[=.\]]").search(bare, position):
            position = found.start()
    return bare.count("\n", 0, position) + 1


def _broken(path: str, line: int, cause: str, hint: str) -> RoostError:
    return RoostError("bad_settings", f"{path}, line {line}: {cause}", hint)

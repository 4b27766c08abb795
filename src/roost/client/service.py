"""Writes and removes the file that makes systemd or launchd run the daemon.

The service runs `roost daemon run`, a small process that lasts for as long as any daemon does. It cannot run the daemon
directly, because any command may start or replace that. The agents' tmux server is a descendant of the service, so
stopping the service must signal only its main process.
"""

import hashlib
import os
import plistlib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from roost.errors import RoostError
from roost.home import Home
from roost.views.daemon import Service

_MARKER = "Written by `roost daemon install`"
# Only these variables are copied into the file, because the rest of the environment can hold secrets.
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_XDG_FOLDERS = ("XDG_STATE_HOME", "XDG_CONFIG_HOME")
_VARIABLES = ("PATH", "LANG", "SHELL", *_XDG_FOLDERS, *_CERTIFICATES, *_PROXIES, *map(str.lower, _PROXIES))
_UNIT = """\
# {mark}
[Unit]
Description=roost, the supervisor of coding agents
StartLimitIntervalSec=60
StartLimitBurst=5

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=2
# The agents are in this service's control group, and must outlive it.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True)
class _ServiceFile:
    manager: str
    path: Path
    content: bytes
    enable_command: str
    disable_command: str


def install(env: Mapping[str, str], platform: str) -> Service:
    file = _service_file(env, platform)
    try:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.touch(mode=0o600)
        file.path.chmod(0o600)  # a proxy's address can hold a password
        file.path.write_bytes(file.content)
    except OSError as error:
        raise RoostError("service_failed", f"cannot write {file.path}: {error.strerror}") from None
    return {"manager": file.manager, "path": str(file.path), "installed": True, "next": file.enable_command}


def uninstall(env: Mapping[str, str], platform: str) -> Service:
    file = _service_file(env, platform)
    step = file.disable_command if file.path.exists() else None
    try:
        if (link := file.path.parent / "default.target.wants" / file.path.name).is_symlink():
            link.unlink()
        file.path.unlink(missing_ok=True)
    except OSError as error:
        raise RoostError("service_failed", f"cannot remove {file.path}: {error.strerror}") from None
    return {"manager": file.manager, "path": str(file.path), "installed": False, "next": step}


def _service_file(env: Mapping[str, str], platform: str) -> _ServiceFile:
    """Build the service file for this platform. Raise if a file that roost did not write is in its place."""
    if platform not in ("linux", "darwin"):
        hint = "Have your service manager run `roost daemon run`, and signal only that process."
        raise RoostError("unsupported", f"roost cannot install a service on {platform}", hint)
    home, name = Home(env), "roost"
    variables = {variable: env[variable] for variable in _VARIABLES if env.get(variable)}
    if env.get("ROOST_HOME"):
        variables["ROOST_HOME"] = home.path
        name += "-" + hashlib.sha256(os.fsencode(home.path)).hexdigest()[:8]
    if not all(text.isprintable() for text in (home.path, *variables.values())):
        raise RoostError("service_failed", f"one of {', '.join(variables)} contains an unprintable character")
    user_home = Path(env.get("HOME") or os.path.expanduser("~"))
    file = (_launchd if platform == "darwin" else _systemd)(name, user_home, home, variables)
    try:
        if _MARKER.encode() not in file.path.read_bytes():
            raise RoostError("service_failed", f"{file.path} was not written by roost", "Move it away first.")
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise RoostError("service_failed", f"cannot read {file.path}: {error.strerror}") from None
    return file


def _systemd(name: str, user_home: Path, home: Home, variables: Mapping[str, str]) -> _ServiceFile:
    config = variables.get("XDG_CONFIG_HOME", "")
    path = Path(config if os.path.isabs(config) else user_home / ".config", "systemd", "user", f"{name}.service")
    command = f"/bin/sh {_systemd_quoted(home.command).replace('$', '$$')} daemon run"
    environment = "\n".join(f"Environment={_systemd_quoted(f'{key}={value}')}" for key, value in variables.items())
    unit = _UNIT.format(mark=_MARKER, command=command, environment=environment)
    reload = "systemctl --user daemon-reload"
    enable_command = f"{reload} && systemctl --user enable --now {name}"
    disable_command = f"systemctl --user stop {name}; {reload}"
    return _ServiceFile("systemd", path, unit.encode(), enable_command, disable_command)


def _systemd_quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _launchd(name: str, user_home: Path, home: Home, variables: Mapping[str, str]) -> _ServiceFile:
    label, domain = f"local.{name}", f"gui/{os.getuid()}"
    job = {
        "Label": label,
        "ProgramArguments": ["/bin/sh", home.command, "daemon", "run"],
        "EnvironmentVariables": dict(variables),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",  # or else the agents would be throttled
        "StandardErrorPath": home.log,
    }
    content = plistlib.dumps(job).replace(b"<plist", f"<!-- {_MARKER} -->\n<plist".encode(), 1)
    path = user_home / "Library" / "LaunchAgents" / f"{label}.plist"
    enable_command = f"launchctl bootstrap {domain} {shlex.quote(str(path))}"
    return _ServiceFile("launchd", path, content, enable_command, f"launchctl bootout {domain}/{label}")

"""`bin/roost` in roost's home. It is first on each agent's PATH, and runs the package of the latest daemon.

An agent's PATH is fixed at its launch, while an upgrade can move the package. For the time in which the package has
gone and no other has started a daemon, a copy of the command line is kept beside it.
"""

import io
import logging
import os
import shlex
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

import webencodings

from roost import files
from roost.home import Home

log = logging.getLogger(__name__)
_PACKAGE = Path(__file__).parent.parent
# The copy runs without site-packages, so it brings the one library that those commands import.
_COPIED = {
    _PACKAGE: ("*.py", "cli/*.py", "cli/*.md", "client/*.py", "core/**/*.py", "views/*.py"),
    Path(webencodings.__file__).parent: ("*.py",),
}
_COPY = "roost.zip"
_RUN = "import sys; sys.path.insert(0, sys.argv.pop(1)); from roost.cli.main import main; main()"


def install(home: Home) -> None:
    """Write the script and the copy of the command line. A failure leaves what an earlier daemon wrote."""
    try:
        _write(home)
    except OSError as error:
        log.warning("cannot write %s: %s", home.command, error)


def restore(home: Home) -> bool:
    """Install again if a file was deleted and the package is still there. Returns whether that was done."""
    command = Path(home.command)
    is_needed = not (command.exists() and command.with_name(_COPY).exists()) and _PACKAGE.exists()
    if is_needed:
        _write(home)
    return is_needed


def on_path(home: Home, env: Mapping[str, str]) -> dict[str, str]:
    folder = os.path.dirname(home.command)
    if os.pathsep in folder:  # PATH cannot name it
        return dict(env)
    others = [each for each in env.get("PATH", os.defpath).split(os.pathsep) if each != folder]
    return {**env, "PATH": os.pathsep.join([folder, *others])}


def _write(home: Home) -> None:
    command = Path(home.command)
    copy = command.with_name(_COPY)
    python, package, run = map(shlex.quote, (sys.executable, str(_PACKAGE), _RUN))
    script = f"""#!/bin/sh
[ -x {python} ] && [ -f {package}/cli/main.py ] && exec {python} -P -c {run} {shlex.quote(str(_PACKAGE.parent))} "$@"
python={shlex.quote(os.path.realpath(sys.executable))}
[ -x "$python" ] || python=python3
exec "$python" -I -S -c {run} {shlex.quote(str(copy))} "$@"
"""
    command.parent.mkdir(mode=0o700, exist_ok=True)
    _put(copy, _zipped())
    _put(command, os.fsencode(script))


def _zipped() -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for package, patterns in _COPIED.items():
            for path in sorted(path for pattern in patterns for path in package.glob(pattern)):
                archive.writestr(zipfile.ZipInfo(str(path.relative_to(package.parent))), path.read_bytes())
    return data.getvalue()


def _put(path: Path, content: bytes) -> None:
    """Replace the file atomically if it differs, since an agent may be running it."""
    if not (path.is_file() and path.read_bytes() == content):
        files.write(path, content, mode=files.PRIVATE_PROGRAM)

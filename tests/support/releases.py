"""A copy of the package under another version number, installed in an environment of its own."""

import shlex
import shutil
import venv
from pathlib import Path

import psutil

import roost


class Release:
    def __init__(self, world, name, version):
        self.world, self.root = world, world.root / name
        venv.create(self.root, symlinks=True)
        packages = next(self.root.glob("lib/*/site-packages"))
        self._package = shutil.copytree(Path(roost.__file__).parent, packages / "roost")
        (self._package / "version.py").write_text(f'VERSION = "{version}"\n')
        (packages / "dependencies.pth").write_text(str(Path(psutil.__file__).parent.parent))

    def edit(self, file, old, new):
        """Make it differ from this release in more than its number."""
        text = (self._package / file).read_text()
        assert old in text, f"{file} no longer holds {old!r}"
        (self._package / file).write_text(text.replace(old, new))
        return self

    def use(self):
        self.world.script("roost", f'exec {shlex.quote(str(self.root / "bin/python"))} -P -m roost "$@"')
        return self

    def remove(self):
        shutil.rmtree(self.root)

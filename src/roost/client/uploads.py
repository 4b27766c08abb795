"""Reads the files that go with a prompt, and uploads them. It is imported only when there are some."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import replace

from roost.connection import Connection, quoted
from roost.core import attached_files
from roost.core.attached_files import AttachedFile
from roost.core.text import one_line, well_formed
from roost.errors import BadInput, RoostError


@contextlib.contextmanager
def uploaded(api: Connection, paths: Sequence[str | os.PathLike[str]]) -> Iterator[list[str]]:
    """Yield the ids of the uploads, once every file has been read and checked. If the block fails, delete them."""
    attached_files.check_count(len(paths))
    files, contents, ids = [], [], []
    for path in (os.fspath(path) for path in paths):
        contents.append(content := _read(path))
        files.append(file := AttachedFile("", path, len(content)))
        attached_files.check_size(replace(file, image_type=attached_files.image_type(content)))
        attached_files.check_totals(files)  # only the daemon knows how large the images are once they are scaled
    try:
        for file, content in zip(files, contents, strict=True):
            name = quoted(well_formed(os.path.basename(file.name)))
            ids.append(api.call("POST", f"/uploads?name={name}", content)["id"])
        yield ids
    except RoostError:
        with contextlib.suppress(RoostError):
            for id in ids:
                api.call("DELETE", f"/uploads/{id}", start=False)
        raise


def _read(path: str) -> bytes:
    """Return a regular file's content, up to one byte over the limit. A pipe or a device is not even opened."""
    shown = one_line(path, 500)
    try:
        if stat.S_ISDIR(mode := os.stat(path).st_mode):
            raise BadInput("bad_file", f"{shown} is a folder", "Name the files in it, or make an archive of it.")
        if not stat.S_ISREG(mode):
            raise BadInput("bad_file", f"{shown} is not a regular file", "Save its content to a file first.")
        with open(path, "rb") as file:
            return file.read(attached_files.MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = "it does not exist" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", error)
        raise BadInput("bad_file", f"cannot read {shown}: {cause}", "Nothing was sent.") from None

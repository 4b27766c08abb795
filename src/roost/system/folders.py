"""Moves, copies, measures and deletes whole folders. These functions block, and none follows a symbolic link."""

import contextlib
import errno
import os
import shutil
import stat
from collections.abc import Iterator, Set
from pathlib import Path


def move(source: Path, target: Path, without: Set[Path]) -> None:
    """Move a folder, and delete the paths in it that `without` names.

    `target` appears whole or not at all, and an error means that the source is untouched. If the process is killed
    while it deletes the original of a copy, `finish_move` deletes the rest.
    """
    _make_writable(source)  # a folder that changes its parent must be writable
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_between_filesystems(source, target, without)
    else:
        for path in without:
            with contextlib.suppress(OSError):
                delete(target / path.relative_to(source))


def finish_move(source: Path) -> None:
    with contextlib.suppress(OSError):
        delete(_moved_path(source))


def _move_between_filesystems(source: Path, target: Path, without: Set[Path]) -> None:
    partial = target.with_name(f"{target.name}.partial")
    copy(source, partial, without)
    partial.rename(target)
    _sync(target.parent)
    # The source is renamed before it is deleted, so a half-deleted folder is never mistaken for the original.
    finish_move(source)
    source.rename(_moved_path(source))
    finish_move(source)


def _moved_path(source: Path) -> Path:
    return source.with_name(f".{source.name}.moved")


def copy(source: Path, target: Path, without: Set[Path] = frozenset()) -> None:
    """Copy a folder and flush the copy to the disk. Files are hard-linked where possible, which takes no space."""

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) in without]

    try:
        shutil.copytree(source, target, symlinks=True, ignore=left_out, copy_function=_copy_file)
    except shutil.Error as errors:
        raise OSError(errors.args[0][0][2]) from None  # on a full disk, there is one for each file
    for path, status in _walk(target):
        if not stat.S_ISLNK(status.st_mode):
            _sync(path)


def _copy_file(source: str, target: str) -> None:
    if not os.path.isfile(source):  # a socket or a named pipe holds no data
        return
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def size(folder: Path, without: Set[Path] = frozenset()) -> int:
    """Return the total size in bytes of the files in the folder, leaving out subfolders that cannot be read."""
    return sum(status.st_size for _, status in _walk(folder, without) if stat.S_ISREG(status.st_mode))


def delete(path: Path) -> None:
    """Delete a file or a folder, read-only folders within it included. One that is already gone is no error."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    for inner, status in _walk(path):
        if stat.S_ISDIR(status.st_mode):
            _make_writable(inner)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(path)


def _make_writable(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def _walk(top: Path, without: Set[Path] = frozenset()) -> Iterator[tuple[Path, os.stat_result]]:
    """Yield the folder and everything in it. Each folder is yielded before it is read, and skipped if unreadable."""
    pending = [top]
    while pending:
        path = pending.pop()
        with contextlib.suppress(OSError):
            yield path, (status := path.lstat())
            if stat.S_ISDIR(status.st_mode):
                pending += (inner for inner in path.iterdir() if inner not in without)

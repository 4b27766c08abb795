"""Replacing a file atomically."""

import stat
from pathlib import Path

import pytest

from roost import files


def test_a_failed_write_keeps_the_old_contents_and_leaves_no_draft(tmp_path):
    files.write(tmp_path / "file", b"old")
    with pytest.raises(OSError, match="full"), files.replacing(tmp_path / "file") as draft:
        Path(draft).write_bytes(b"half")
        raise OSError("full")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"file": b"old"}


@pytest.mark.parametrize("durable", [False, True])
def test_a_draft_left_by_a_crash_passes_on_neither_its_contents_nor_its_mode(tmp_path, durable):
    (tmp_path / "file.draft").write_bytes(b"left over")
    (tmp_path / "file.draft").chmod(0o644)
    with files.replacing(file := tmp_path / "file", durable=durable):
        pass
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"", 0o600)

"""Turning the bytes that people save into text."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost import inputs
from roost.home import Home
from roost.system import shim

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"), max_size=8)


@given(TEXTS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_text_of_any_length_reads_the_same_however_it_was_saved(text, line_end):
    saved = text.replace("\n", line_end)
    marked = [f"\ufeff{saved}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")]
    assert {inputs.decoded(data) for data in (saved.encode(), *marked)} == {text}


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ("café".encode("cp1252"), 1, "not UTF-8"),
        ("one\n“two”".encode("cp1252"), 2, "not UTF-8"),
        ("\u0a0a\ntwo".encode("utf-16")[:-1], 2, "not UTF-16"),
        ("hi".encode("utf-16-le"), 1, "UTF-16 with no byte order mark"),
        ("привет, мир".encode("utf-16-le"), 1, "UTF-16 with no byte order mark"),
        ("hi".encode("utf-32"), 1, "zero byte"),
        (b"one\ntwo\0", 2, "binary"),
    ],
)
def test_what_cannot_be_decoded_is_refused_with_its_line(data, line, cause):
    with pytest.raises(inputs.NotText, match=cause) as raised:
        inputs.decoded(data)
    assert raised.value.line == line


def test_the_copy_of_the_command_line_decodes_without_site_packages(tmp_path):
    home = Home({"ROOST_HOME": str(tmp_path)})
    shim.install(home)
    copy = Path(home.command).with_name("roost.zip")
    script = "import sys; sys.path.insert(0, sys.argv[1]); from roost.cli import arguments"
    script += "; print(arguments.read_text('-'))"
    command = [sys.executable, "-I", "-S", "-c", script, copy]
    assert subprocess.run(command, input="hi".encode("utf-16"), capture_output=True).stdout == b"hi\n"

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.agents.claude import keystrokes
from roost.core import styled_text
from roost.core.text import escape_controls, fingerprint

AWKWARD = st.lists(st.text() | st.sampled_from(["\x1b[201~", "\r", "\n", "/", "!", "x" * 400, ".png"])).map("".join)


@given(st.text())
def test_inert_text_holds_nothing_that_a_terminal_would_obey(text):
    left = {char for char in escape_controls(text) if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp")}
    assert left <= set("\n\t\u200c\u200d")


@pytest.mark.parametrize("text", ["👩\u200d👩\u200d👧", "می\u200cخواهم", "a\tb\nc"])
def test_inert_leaves_honest_text_alone(text):
    assert escape_controls(text) == text


@given(AWKWARD)
def test_every_character_is_inside_a_small_paste_and_enter_is_pressed_once(text):
    typed = keystrokes.for_prompt(text, is_command=False).decode()
    pastes = re.findall("\x1b\\[200~([^\x00-\x09\x0b-\x1f\x7f]*)\x1b\\[201~", typed)
    assert "".join(f"\x1b[200~{paste}\x1b[201~" for paste in pastes) + "\r" == typed
    assert all(len(paste) <= 300 and "\n" not in paste[:-1] for paste in pastes)
    assert not pastes[0].startswith("!")


@given(AWKWARD | st.sampled_from(["\x1b[31mred\x1b[0m", "a\u17b4b", "a\u2065b", "a\U000e0080b"]))
def test_a_message_is_known_again_after_the_changes_that_typing_makes(text):
    assert fingerprint(keystrokes.cleaned(text)) == fingerprint(text)


def test_styles_are_read_past_colours_and_links():
    [line] = styled_text.lines("a\x1b[38;5;2mb\x1b[2mc\x1b[0;7md\x1b]8;;x\x1b\\\x1b[27me")
    assert (line.text, line.styles) == ("abcde", "  dr ")

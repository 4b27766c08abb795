"""Descriptions as people write and save them, and what rules and keys come of them."""

import os
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost import RoostError, agents
from roost.agents.base import KeyAnswer
from roost.agents.described import DescribedAgent
from roost.agents.redaction import Mask
from roost.core.facts import Facts
from roost.core.requests import Answer
from roost.core.signals import Evidence, Source
from support.scripted_session import Script

PROMPT = "[[screen]]\nmatch = '^❯(?P<draft>.*)'\nstate = 'idle'\n"
GOOD = f"command = 'repl --quiet'\n\n[input]\n\n{PROMPT}"
ASKING = "[[screen]]\nstate = 'needs_input'\nreason = 'permission'\n"


def described(text):
    return DescribedAgent("repl", f"command = 'repl'\n{text}", "repl.toml")


def read(agent, text, **look):
    return agent.read(Evidence(0, Source.SCREEN, {"text": text, **look}))[0]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("repl.toml", GOOD.encode("utf-8-sig")),
        ("repl.toml", GOOD.replace("\n", "\r\n").encode()),
        ("repl.toml", GOOD.encode("utf-16")),
        ("repl.toml", f"\ufeff{GOOD}".encode("utf-16-be")),
        ("Repl.TOML", GOOD.encode()),
        ("repl.toml", f"{GOOD}name = 'the\xa0prompt'\nwithin = '2'".encode()),
        ("repl.toml", GOOD.replace("command", "Command").replace("screen", "SCREEN").replace("idle", "Idle").encode()),
    ],
)
def test_a_file_works_however_it_was_saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    agent = agents.named("REPL", str(tmp_path))
    for same in (agent, agents.of(agent.name, agent.description)):
        assert (same.name, same.command, read(same, "❯ half").draft) == ("repl", ("repl", "--quiet"), "half")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("install = “npm”", "line 2: Invalid value, at '“'"),
        ("instal = 'x'", "line 2: `instal`: unknown key. Did you mean `install`?"),
        ("COMMAND = 'x'", "`command` is given in two spellings"),
        ('install = "a\\tb"', "line 2: `install`: it holds a control character"),
        (f"{PROMPT}install = 'x'", "line 5: screen rule 1, `install`: unknown key here. It belongs above"),
        (f"{PROMPT}[[screen]]\nname = 'b'\nmach = 'x'", "line 7: screen rule 2 (b), `mach`: unknown key. Did you"),
        ("[screen]\nmatch = 'x'\nstate = 'idle'", "line 2: `screen`: write it as [[screen]]"),
        ("[[input]]", "line 2: `input`: write it as [input]"),
        ("[[title]]\nmatch = 'x'", "line 2: title rule 1, `state`: it is missing"),
        ("[[title]]\nmatch = 'x'\nstate = 'busy'", "line 4: title rule 1, `state`: it should be 'idle', 'working'"),
        ("[[title]]\nmatch = 'a)(b'\nstate = 'idle'", "line 3: title rule 1, `match`: unexpected ): a)(b"),
        ("[[title]]\nmatch = 'a(?!b)'\nstate = 'idle'", "look-around and back-references are not supported"),
        ("[[title]]\nmatch = 'a*'\nstate = 'idle'", "it matches an empty title"),
        ("[[screen]]\nmatch = '>?'\nstate = 'idle'", "it matches an empty screen"),
        ("[[screen]]\nmatch = '>(?P<answer>.)'\nstate = 'idle'", "the group `answer` means nothing here"),
        ("[[screen]]\nmatch = '(?P<draft>a)|(?P<draft>b)'\nstate = 'idle'", "two groups called `draft`"),
        (f"{PROMPT}reason = 'trust'", "`reason` is 'trust', and `idle` takes none"),
        (f"{PROMPT}within = 0", "`within`: it should be greater than or equal to 1"),
        (f"{PROMPT}allow = 'y'", "`allow` and `deny` go only with"),
        (f"{ASKING}match = '(?P<options>1.*)'", "line 2: screen rule 1: its `options` group needs a [menu]"),
        ("[menu]\noption = '(?P<label>.+)'", "takes the groups cursor and label"),
        ("[input]", "line 2: `input`: it needs an `idle` screen rule"),
        ("[input]\n[[screen]]\nmatch = '>'\nstate = 'idle'", "line 3: screen rule 1: with [input] it needs a `draft`"),
        (f"[input]\ninterrupt = 'escape'\n{PROMPT}", "line 3: `input.interrupt`: it needs an `interrupted` turn rule"),
        ("[[turn]]\nmatch = 'x'\noutcome = 'finished'\nreason = 'auth'", "`reason` goes only with `failed`"),
        ("[resume]\nstart = '--id {id}'\nagain = '--continue'", "each need {id}"),
        ("[[turn]]\nmatch = '.{500}'\noutcome = 'failed'", "turn rule 1, `match`: the pattern is too large"),
        ("[[turn]]\nmatch = 'x{900}'\noutcome = 'failed'\n" * 8, "the patterns are too large in all"),
        (f"install = {'[' * 5000}", "nested too deeply"),
    ],
)
def test_a_bad_description_names_the_file_the_rule_and_the_cause(text, problem):
    with pytest.raises(RoostError) as raised:
        described(text)
    assert raised.value.message.startswith("repl.toml")
    assert problem in raised.value.message


def test_what_else_is_in_the_folder_breaks_no_agent(tmp_path):
    for name in ("repl.toml", "twice.toml", "a b.toml", ".#repl.toml", "repl.toml~", "gemini.toml"):
        (tmp_path / name).write_text(GOOD, "utf-8")
    (tmp_path / "twice.Toml").write_text(GOOD, "utf-8")
    (tmp_path / "empty.toml").touch()
    (tmp_path / "latin.toml").write_bytes("command = 'x'\n# é".encode("latin-1"))
    (tmp_path / "huge.toml").write_text(GOOD + "#" * 70_000, "utf-8")
    (tmp_path / "claude.toml").mkdir()
    os.mkfifo(tmp_path / "pipe.toml")
    known, broken = agents.available(str(tmp_path))
    causes = {name: error.message.removeprefix(str(tmp_path)).partition(": ")[2] for name, error in broken.items()}
    if not (tmp_path / "REPL.toml").exists():  # on macOS the two are one file
        assert causes.pop("twice") == "twice.toml describes the same agent"
    assert causes == {
        "a b": "this cannot be an agent's name",
        "claude": "this is not a file, or it is a link to nothing",
        "empty": "`command`: it is missing",
        "huge": "it is larger than 64 KiB",
        "latin": "this is not UTF-8",
        "pipe": "this is not a file, or it is a link to nothing",
    }
    assert (known["repl"].command, known["gemini"].command, "claude" in known) == (("repl", "--quiet"),) * 2 + (False,)


@pytest.mark.parametrize("pattern", ["(a+)+b", "(a|aa)*(a*)*b$", "(?s)(.*a){20}b", "(?s)(.?){100}a{900}b"])
def test_a_pathological_pattern_takes_no_time_to_speak_of(pattern):
    agent = described(f"[[screen]]\nmatch = '{pattern}'\nstate = 'working'\nwithin = 200")
    began = time.process_time()
    assert [read(agent, "a" * 200_000 + end).busy for end in "!b"] == [False, True]
    assert time.process_time() - began < 3


def test_a_screen_rule_must_reach_the_bottom_and_the_first_one_decides():
    pager = "[[screen]]\nmatch = 'pager'\nwithin = 2\nstate = 'unknown'\n"
    agent = described(pager + PROMPT)
    screens = ["❯ old\n❯ new\n\n", "❯ old\noutput", "pager\n❯", "pager\n\n❯", "", "\x1b[1m❯\x1b[0m "]
    assert [read(agent, text).view == "composer" for text in screens] == [True, False, False, True, False, True]
    assert read(agent, screens[0]).draft == "new"


def test_a_blank_screen_is_no_evidence_even_for_a_rule_that_matches_anything():
    agent = described("[[screen]]\nmatch = ''\nstate = 'working'")
    assert [read(agent, text).view for text in (" \n\n", "half a character: \ud83d")] == ["unrecognised", "output"]


def test_the_cursor_tells_an_entered_line_from_a_draft_but_not_above_a_footer():
    plain, framed = described(PROMPT), described(f"{PROMPT}within = 2")
    assert [read(plain, "❯ sleep\n\n\n", rows=3, cursor=row).busy for row in (0, 1, None)] == [False, True, False]
    assert not read(plain, "❯\n\n\n", rows=3, cursor=1).busy
    assert not read(framed, "❯ sleep\nfooter\n\n", rows=3, cursor=2).busy


def test_an_option_is_picked_only_when_its_words_and_the_cursor_are_unambiguous():
    menu = "[menu]\noption = '^(?P<cursor>>)? ?(?P<label>.+)'\n"
    agent = described(f"{menu}{ASKING}match = 'Go on.\\n(?P<options>(.|\\n)*)'\nallow = 'Yes'")

    def pick(options):
        return agent.key_answer(read(agent, f"Go on?\n{options}").dialog, Answer("allow"))

    assert [pick("> Yes, always\n Yes"), pick("> No\n Yes, once"), pick("> Yes, always\n Yes, once")] == [
        KeyAnswer("Yes"),
        KeyAnswer("Yes, once"),
        None,
    ]
    assert read(agent, "Go on?\n> Yes\n> No").dialog.cursor is None


def test_text_cannot_end_its_paste_press_a_key_or_run_as_a_command():
    agent = described(f"[input]\npaste = true\ncommands = '^/'\n{PROMPT}")
    assert agent.keystrokes("a\x1b[201~\x03\tb\nc\\", False) == [b"\x1b[200~a[201~    b\nc\\ \x1b[201~", b"\r"]
    assert [agent.keystrokes(text, False)[0].decode()[6] for text in (" \n /quit", "a\n/b")] == ["\u2800", "a"]
    assert agent.keystrokes("/quit", True)[0] == b"\x1b[200~/quit \x1b[201~"


JSON = st.recursive(
    st.none() | st.integers() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["view", "kind", "problem"]), inner),
)


@given(st.sampled_from(Source), st.dictionaries(st.sampled_from(["text", "title", "rows", "cursor", "read_as"]), JSON))
def test_evidence_of_any_shape_is_read_and_redacted(source, data):
    agent, evidence = agents.of("repl", GOOD), Evidence(0, source, data)
    assert len(agent.read(evidence)) == 1
    assert "read_as" in agent.redact(evidence, Mask())


@pytest.mark.parametrize(
    ("screens", "answers"),
    [
        (["❯", "❯ 6*7\n42\n❯"], ["42"]),
        (["❯ 6*7\n42\n❯", "❯ 6*7\n42\n❯ 6*7\n42\n❯"], ["42"]),
        ([f"❯ go\n{'x' * 90}\n❯ go", f"❯ go\n{'x' * 90}\n❯ go\n{'x' * 90}\n❯"], ["x" * 90]),
        (["❯ 6*7\n42\n❯ never mind", "❯ 6*7\n42\n❯"], []),
        (["❯ 6*7\n42\n❯", "❯"], []),
        ([f"❯ 6*7\n42\n❯ go\n{'x' * 90}\n❯", f"❯ go\n{'x' * 50}\n{'x' * 40}\n❯"], []),
    ],
    ids=["first", "same answer", "same long answer", "draft erased", "screen cleared", "window resized"],
)
def test_a_typed_turn_that_is_over_between_two_captures_is_found(screens, answers):
    agent = described(f"{PROMPT}[[turn]]\nmatch = '^❯.*(?P<answer>(\\n.*)*)'\noutcome = 'finished'")
    script = Script(has_status=False)
    script.session = replace(script.session, facts=Facts("launch", script.now))
    for text in screens:
        script.hear(read(agent, text)).wait(3)
    assert [turn.answer for turn in script.session.facts.recent] == answers
    assert script.state.startswith("idle")

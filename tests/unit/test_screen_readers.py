"""What the real CLIs drew in their modes for screen readers."""

from pathlib import Path

import pytest

from roost import agents
from roost.agents.redaction import Mask
from roost.core.signals import Evidence, Source

RECORDINGS = Path(__file__).parent.parent / "recordings"


def look(agent, name):
    file = {"claude": f"claude-screen-reader/{name}.txt", "gemini": f"gemini/reader-{name}.txt"}[agent]
    return Evidence(0, Source.SCREEN, {"text": (RECORDINGS / file).read_text(), "rows": 36})


def read(agent, name):
    return agents.AGENTS[agent].read(look(agent, name))[0]


@pytest.mark.parametrize(
    ("agent", "name", "view", "draft", "busy"),
    [
        ("claude", "new", "composer", "", False),
        ("claude", "vim-new", "composer", "", False),
        ("claude", "answered", "composer", "", False),
        ("claude", "quote", "composer", "", False),
        ("claude", "draft", "composer", "one\n$ two", False),
        ("claude", "restored", "composer", "play:think", False),
        ("claude", "shell", "composer", "!", False),
        ("claude", "shell-draft", "composer", "!ls", False),
        ("claude", "working", "composer", "", True),
        ("claude", "retrying", "composer", "", True),
        ("claude", "transcript", "overlay", "", False),
        ("claude", "background", "composer", "", False),
        ("claude", "queued", "composer", "", True),
        ("claude", "tasks-focused", "overlay", "", False),
        ("claude", "agents-focused", "overlay", "", False),
        ("claude", "suspended", "suspended", "", False),
        ("claude", "search", "overlay", "", False),
        ("gemini", "new", "composer", "", False),
        ("gemini", "draft", "composer", "one\ntwo", False),
        ("gemini", "thinking", "output", "", True),
    ],
)
def test_the_composer(agent, name, view, draft, busy):
    screen = read(agent, name)
    assert (screen.view, screen.draft, screen.busy, screen.retrying) == (view, draft, busy, name == "retrying")


@pytest.mark.parametrize(
    ("agent", "name", "kind", "title", "last_option", "count", "cursor"),
    [
        ("claude", "trust", "trust", "Trust this folder?", "No, exit", 2, None),
        ("claude", "trust-typed", "trust", "Trust this folder?", "No, exit", 2, 0),
        ("claude", "permission", "permission", "Bash command", "No", 4, None),
        ("claude", "permission-1", "permission", "Bash command", "No", 4, 0),
        ("claude", "amended", "permission", "Bash command", "No", 4, 3),
        ("claude", "write", "permission", "Create file", "No", 3, None),
        ("claude", "plan", "plan", "Exit plan mode?", "No", 2, None),
        ("claude", "question", "question", "Choice", "Other", 3, None),
        ("claude", "model", "dialog", "Select model", "Haiku", 5, None),
        ("gemini", "trust", "trust", "Do you trust the files in this folder?", "Don't trust", 3, 0),
        ("gemini", "permission", "permission", "Shell touch made", "No, suggest changes (esc)", 3, 0),
        ("gemini", "permission-second", "permission", "Shell touch made", "No, suggest changes (esc)", 3, 1),
        ("gemini", "model", "dialog", "Select Model", "Manual (gemini-2.5-pro)", 2, 1),
    ],
)
def test_dialogs(agent, name, kind, title, last_option, count, cursor):
    dialog = read(agent, name).dialog
    assert (dialog.kind, dialog.title, dialog.options[-1], len(dialog.options)) == (kind, title, last_option, count)
    assert dialog.cursor == cursor


def test_a_draft_that_fills_the_window_is_known_by_its_end():
    screen = read("claude", "long")
    assert (screen.view, screen.draft_scrolled, screen.draft[-7:]) == ("unrecognised", True, "l43\nl44")


def test_how_geminis_turns_end():
    ends = [read("gemini", name) for name in ("answered", "cancelled", "api-error")]
    assert [end.error for end in ends] == [None, "interrupted", "error"]
    assert ends[0].answer.split() == ["Done", "line", "two"]


@pytest.mark.parametrize("path", sorted((RECORDINGS / "claude-screen-reader").iterdir()), ids=lambda path: path.stem)
def test_a_redacted_screen_reads_alike(path):
    claude, seen = agents.AGENTS["claude"], look("claude", path.stem)
    [before], [after] = claude.read(seen), claude.read(Evidence(0, Source.SCREEN, claude.redact(seen, Mask())))

    def gist(screen):
        return screen.view, bool(screen.draft), screen.busy, screen.dialog and screen.dialog.kind

    assert gist(after) == gist(before)
    assert "touch made" not in str(claude.redact(seen, Mask()))


@pytest.mark.parametrize(
    ("text", "draft"),
    [("claude: It costs\n$\xa05\nmanual mode on\n$", ""), ("manual mode on\n$\xa0 it ends in\n$", "it ends in\n$")],
)
def test_a_lone_dollar_is_an_empty_composer_unless_it_ends_a_draft(text, draft):
    assert agents.AGENTS["claude"].read(Evidence(0, Source.SCREEN, {"text": text}))[0].draft == draft

"""The manual against the code, and against itself."""

import re
from itertools import pairwise

import pytest

import manual
from manual import states
from support import recordings

PAGES = [manual.DOCS.parent / "README.md", *sorted(manual.DOCS.rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    return [
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    ]


def links(page):
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page.resolve(), anchor) for path, anchor in found]


@pytest.mark.parametrize("page", manual.PARTS)
def test_a_generated_page_is_fresh(page):
    assert (manual.DOCS / page).read_text().splitlines() == manual.fresh(page).splitlines(), "run `make docs`"


@pytest.mark.parametrize("page", ["cli.md", "python.md", "mcp.md", "http.md"])
def test_everything_in_the_reference_is_described(page):
    text = (manual.DOCS / "reference" / page).read_text().partition("## Objects")[0]
    assert not re.findall(r"(?m)^.*\|  \|$", text)


def test_every_link_leads_somewhere():
    known = {page.resolve(): anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and known.get(target, []).count(anchor) != 1)
    ]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != page.resolve()}
    assert {page.resolve() for page in PAGES[1:]} <= linked


def test_the_diagram_has_every_change_that_the_real_agent_was_recorded_making():
    traces = [trace for path in recordings.FOLDER.glob("*.jsonl") for trace in recordings.launches(path.stem)]
    histories = [["starting", *(label.partition("/")[0] for label in recordings.states(trace))] for trace in traces]
    recorded = {(before, after) for history in histories for before, after in pairwise(history) if before != after}
    assert len(recorded) > 15
    assert recorded <= states.arrows().keys()

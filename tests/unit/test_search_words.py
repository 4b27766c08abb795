"""What a search finds in a text, by the real index."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.features.search import index, words
from roost.features.search.index import Query, SearchIndex
from roost.store.turn_texts import TurnText


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    """Returns the snippet that a query gives for a text, or None if it does not match."""
    with index.connect(str(tmp_path_factory.mktemp("search") / "search.db")) as connection:
        connection.execute("PRAGMA synchronous = OFF")

        def search(text, query):
            SearchIndex(connection).update([TurnText("a", 1, 0.0, text)], 1)
            phrases = words.phrases(query)
            found = SearchIndex(connection).find(Query(phrases, None, None, 1)) if phrases else []
            return found[0].snippet if found else None

        yield search


@pytest.mark.parametrize(
    ("text", "found", "missed"),
    [
        (
            "Call parse_url(x) here",
            ["parse_url()", "PARSE_URL", "parse", "here call"],
            ["url_parse", "pars", "call me"],
        ),
        ('do NOT say "hi" OR near', ["NOT", '"hi', "say NOT hi", "NEAR(", "-say", "^hi*", "say:hi"], ["hi AND do"]),
        ("Café Straße Łódź İzmir", ["cafe", "CAFÉ", "cafe\u0301", "strasse", "lodz", "izmir"], ["caf"]),
        ("cafe\u0301—“quoted” ΆΛΦΑΣ Ёлка", ["café", "quoted", "άλφας", "елка"], ["cafequoted"]),
        ("修复了数据库的死锁bug。", ["死锁", "数据库 死锁", "bug", "死锁bug"], ["锁死", "数库"]),
        ("データベースのバグ 데이터베이스에서", ["バグ", "ﾊﾞｸﾞ", "데이터베이스"], ["ハク", "대이터"]),
        ("ฐานข้อมูล किताब كِتَاب", ["ข้อมูล", "किताब", "كتاب"], ["कताब"]),
        ("shipped🚀today │ done", ["🚀", "shipped", "today"], ["🎉", "│", "", "()", "\0"]),
    ],
)
def test_any_text_is_plain_words(search, text, found, missed):
    assert [query for query in found + missed if search(text, query)] == found


@given(st.text(), st.text())
def test_a_text_is_found_by_itself_and_no_query_is_an_error(search, text, query):
    search(text, query)
    assert bool(search(text, text)) == bool(words.phrases(text))


@pytest.mark.parametrize("filler", ["cormorants fly ", "straße 数据 é\u0301 "])
def test_the_snippet_is_one_line_as_written_around_the_word(search, filler):
    snippet = search(f"{filler * 1000}\nThe Cormörant \x1b[31mdives\n{filler * 1000}", "the cormorant")
    assert "The Cormörant" in snippet and snippet[0] == "…" and len(snippet) <= words.SNIPPET_LENGTH
    assert snippet.isprintable()


def test_a_purge_in_many_parts_leaves_no_word_although_turns_are_added_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "PAGES_MERGED_AT_ONCE", 1)

    def turn(session, number, prefix):
        return TurnText(session, number, number, " ".join(f"{number}x{each}{prefix}" for each in range(200)))

    with index.connect(str(tmp_path / "search.db")) as connection:
        current, parts = SearchIndex(connection), 0
        for number in range(10):
            current.update([turn("kept", number, "public"), turn("removed", number, "private")], number)
        current.keep_only({"kept"})
        assert b"private" in (tmp_path / "search.db").read_bytes()
        while current.purge_some():
            if (parts := parts + 1) < 3:
                current.update([turn("kept", 10 + parts, "public")], 10 + parts)
        assert parts > 3 and [match.turn for match in current.find(Query([("11x7public",)], None, None, 9))] == [11]
    assert b"private" not in (tmp_path / "search.db").read_bytes()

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

"""What counts as a word, for the index, for queries and for snippets alike.

SQLite's own tokenizers take a Chinese sentence for one word, and differ between its versions. So text is folded here
into words with spaces between them, and SQLite only splits it at ASCII characters other than letters and digits.
"""

import bisect
import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from roost.core.text import escape_controls

# A phrase is the folded words of something typed without a space, such as `parse_url()`. They must be adjacent.
Phrase = tuple[str, ...]
SNIPPET_BEFORE, SNIPPET_LENGTH = 60, 200
# A long text is folded a part at a time, so that an early match costs little.
_PART_LENGTH = 4000
_WORD_CHARACTER = r"[a-z0-9\x80-\U0010ffff]"
# The marks that people leave out when they type: accents, Hebrew and Arabic vowels, and variation selectors.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\ufe00-\ufe0f]")
# Unicode does not decompose these letters.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
# In these scripts, spaces do not separate words, so each character counts as one.
_UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


class _FoldedCharacters(dict[int, str]):
    """A table for `str.translate`, which is filled in as characters are met."""

    def __missing__(self, code: int) -> str:
        decomposed = unicodedata.normalize("NFKD", chr(code)).casefold()
        plain = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed)).translate(_PLAIN_LETTERS)
        self[code] = "".join(map(_spaced, plain))
        return self[code]


_FOLDED_CHARACTERS = _FoldedCharacters()


def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So":  # such as an emoji or a check mark, but not the lines of a box
        return " " if "\u2500" <= character <= "\u259f" else f" {character} "
    if category[0] not in "LNM":
        return " "
    return f" {character} " if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else character


def folded(text: str) -> str:
    """Return the text in lower case and without accents. Only ASCII characters separate its words."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).translate(_FOLDED_CHARACTERS)


def phrases(query: str) -> list[Phrase]:
    found = (tuple(re.findall(f"{_WORD_CHARACTER}+", folded(part))) for part in query.split())
    return list(dict.fromkeys(filter(None, found)))


def match_expression(wanted: Sequence[Phrase]) -> str:
    """Return the FTS5 query for texts that have every phrase. A word holds no quote, so none can be an operator."""
    return " ".join(f'"{" ".join(phrase)}"' for phrase in wanted)


def snippet(text: str, wanted: Sequence[Phrase]) -> str:
    """Return one line of the text, around the first place that has the longest of the phrases."""
    text = unicodedata.normalize("NFC", text)
    at = _find(text, max(wanted, key=lambda phrase: len("".join(phrase))))
    start = max(0, at - SNIPPET_BEFORE)
    if start and (space := re.search(r"\s", text[start:at])):
        start += space.end()
    end = start + 5 * SNIPPET_LENGTH  # enough to fill the line even if most of it is indentation
    line = ("…" if start else "") + escape_controls(" ".join(text[start:end].split()))
    return line if len(line) <= SNIPPET_LENGTH and end >= len(text) else line[: SNIPPET_LENGTH - 1] + "…"


def _find(text: str, phrase: Phrase) -> int:
    # Looking behind comes after the first word, because `re` is far quicker when a pattern begins with plain text.
    first = f"{phrase[0]}(?<!{_WORD_CHARACTER}{phrase[0]})"
    pattern = re.compile(r"[^a-z0-9\x80-\U0010ffff]+".join([first, *phrase[1:]]) + f"(?!{_WORD_CHARACTER})")
    for start in range(0, len(text), _PART_LENGTH):
        part = text[start : start + _PART_LENGTH + SNIPPET_LENGTH]
        if part.isascii():
            if found := pattern.search(part.lower()):
                return start + found.start()
            continue
        pieces = list(map(_FOLDED_CHARACTERS.__getitem__, map(ord, part)))
        if found := pattern.search("".join(pieces)):
            # Folding can turn one character into several or into none.
            return start + bisect.bisect_right(list(accumulate(map(len, pieces))), found.start())
    return 0

"""Text as the terms that it is indexed and searched by.

Each database has its own idea of words, stems and accents, and one of them goes by its locale.
Both are therefore given finished terms, which hold only letters, marks and digits.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

QUERY_CHARACTERS = 4000
QUERY_TERMS = 64
TERM_CHARACTERS = 64

# The accents of Latin, Greek and Cyrillic, the vowel points of Hebrew and Arabic, and what is
# invisible. The marks of other scripts are part of the spelling.
IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\xad\u200c\u200d\ufe00-\ufe0f]"
)
PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
_PLAIN_LETTERS = str.maketrans(PLAIN_LETTERS)
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, in which spaces do not mark off the words.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+)"
)
_COMMON = re.compile(
    "a|about|all|also|am|an|and|any|are|as|at|be|been|but|by|can|could|d|did|do|does|for|from|had|"
    "has|have|he|hello|her|hi|him|his|how|i|if|in|into|is|it|its|just|ll|m|me|my|no|not|of|on|or|"
    "our|please|re|s|she|should|so|some|t|than|thanks|that|the|their|them|then|there|these|they|"
    "this|those|to|us|ve|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)


def terms_of_note(text: str) -> list[str]:
    terms: list[str] = []
    for word in _words(text):
        terms += [*word, *_pairs(word)] if _UNSPACED.match(word) else [_stem(word)]
    return list(dict.fromkeys(terms))


def terms_of_query(text: str, *, keep_common: bool = False) -> list[str]:
    terms = []
    for word in _words(text[:QUERY_CHARACTERS]):
        if _UNSPACED.match(word):
            terms += _pairs(word) or [word]
        elif keep_common or not _COMMON.fullmatch(word):
            terms.append(_stem(word))
    return list(dict.fromkeys(terms))[:QUERY_TERMS]


def _words(text: str) -> Iterator[str]:
    bare = IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    folded = unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    for word in spaced.split():
        yield from filter(None, _UNSPACED.split(word))


def _pairs(word: str) -> list[str]:
    return [word[start : start + 2] for start in range(len(word) - 1)]


def _stem(word: str) -> str:
    return _english_stem(word[:TERM_CHARACTERS])


@lru_cache(maxsize=20_000)
def _english_stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer  # It brings thirty more with it.

    return str(EnglishStemmer().stemWord(word))  # A stemmer has state, so threads cannot share one.

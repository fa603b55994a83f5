"""Comparing text without case or accents, and showing the place where it matched."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from agents.memory.terms import IGNORED, PLAIN_LETTERS

BEFORE_CHARACTERS = 30
EXCERPT_CHARACTERS = 200
_STRIDE = 500
_PLAIN = PLAIN_LETTERS | {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}

# A stretch of text, and whether it is part of a word that was searched for.
Piece = tuple[str, bool]


@dataclass(frozen=True, slots=True)
class Excerpt:
    message_id: UUID
    pieces: list[Piece]


def fold(text: str) -> str:
    """Each character folds by itself, so a place in the result can be traced back."""
    if text.isascii():
        return text.lower()
    folded = IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in _PLAIN.items():  # Many times faster than ``translate``.
        folded = folded.replace(letter, plain)
    return folded


def excerpt_of(message_id: UUID, text: str, words: Sequence[str]) -> Excerpt:
    """Around the first of the folded ``words`` to occur."""
    folded = fold(text)
    found = _unfolded_place(text, min(folded.find(word) for word in words if word in folded))
    start = max(found - BEFORE_CHARACTERS, 0)
    if start and (space := re.search(r"\s", text[start:found])):
        start += space.end()
    end = start + EXCERPT_CHARACTERS
    shown = "…" * bool(start) + " ".join(text[start:end].split()) + "…" * (end < len(text))
    return Excerpt(message_id, mark(shown, words))


def mark(text: str, words: Sequence[str]) -> list[Piece]:
    folds = [fold(character) for character in text]
    folded = "".join(folds)
    origins = [place for place, letters in enumerate(folds) for _ in letters] + [len(text)]
    marked: set[int] = set()
    for word in words:
        for match in re.finditer(re.escape(word), folded):
            # Up to the next letter, so that a combining accent stays with its own.
            end = max(origins[match.end()], origins[match.end() - 1] + 1)
            marked.update(range(origins[match.start()], end))
    runs = groupby(range(len(text)), key=marked.__contains__)
    return [("".join(text[place] for place in run), is_marked) for is_marked, run in runs]


def _unfolded_place(text: str, offset: int) -> int:
    place = 0
    for stride in (_STRIDE, 1):
        while place < len(text) and (size := len(fold(text[place : place + stride]))) <= offset:
            place, offset = place + stride, offset - size
    return place

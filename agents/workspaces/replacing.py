"""Exact replacement in a text whose line ends a model cannot see."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from agents.workspaces.encodings import as_read, line_end_of, with_lf
from signoff.errors import Invalid, TooLarge
from signoff.text import shorten

MAX_REPLACEMENTS = 100_000
_LINES_NAMED = 5


def replace(text: str, old: str, new: str, *, everywhere: bool, room: int) -> str:
    """Whatever is not replaced stays as it was saved. ``room`` bounds the result."""
    seen, old, new = as_read(text), with_lf(old), with_lf(new)
    count = _count(seen, old, new, everywhere)
    if count > MAX_REPLACEMENTS or len(seen) + count * (len(new) - len(old)) > room:
        detail = f"That is too large an edit: {count:,} replacements of {len(new):,} characters."
        raise TooLarge("edit_too_large", detail)
    line_end = line_end_of(text) or "\n"
    bounds = (at for start in _places(seen, old, len(old)) for at in (start, start + len(old)))
    cuts = [0, *_as_saved(text, bounds), len(text)]
    kept = (text[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True))
    return new.replace("\n", line_end).join(kept)


def _count(seen: str, old: str, new: str, everywhere: bool) -> int:
    if old == new:
        raise Invalid("no_change", "old_text and new_text are the same.")
    places = list(islice(_places(seen, old, 1), 2))
    if not places:
        raise Invalid("no_match", f"old_text is not in the file. {_hint(seen, old, new)}")
    if len(places) > 1 and not everywhere:
        lines = (_line_at(seen, at) for at in islice(_places(seen, old, 1), _LINES_NAMED))
        raise Invalid(
            "many_matches",
            f"old_text is in the file {max(seen.count(old), 2):,} times, first on lines "
            f"{', '.join(map(str, lines))}. Add the text around it, or set replace_all.",
        )
    return seen.count(old)


def _places(text: str, part: str, stride: int) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + stride)


def _as_saved(text: str, places: Iterator[int]) -> Iterator[int]:
    """Rising places in the text as it is read, as places in the text with its CRLFs."""
    pairs, passed = _places(text, "\r\n", 2), 0
    pair = next(pairs, None)
    for place in places:
        while pair is not None and pair < place + passed:
            pair, passed = next(pairs, None), passed + 1
        yield place + passed


def _hint(seen: str, old: str, new: str) -> str:
    bare, wanted = (
        re.sub(r"[^\S\n]+", "", unicodedata.normalize("NFC", text)) for text in (seen, old)
    )
    if wanted.strip() and (at := bare.find(wanted.strip())) >= 0:
        line = _line_at(bare, at)
        return f"From line {line}, it differs only in spaces, tabs or how accents are composed."
    if len(new.strip()) > 10 and new in seen:
        return "new_text is, so the edit may have been made already."
    first = old.strip().partition("\n")[0]
    if first and (at := seen.find(first)) >= 0:
        return f"Its start, {shorten(first, 60)!r}, is on line {_line_at(seen, at)}. Read on there."
    return "Read the file again, and copy the text exactly."


def _line_at(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1

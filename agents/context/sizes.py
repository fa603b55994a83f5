"""Estimating tokens without a tokenizer, and cutting text to a size."""

from uuid import UUID

from agents.context import texts

# A little below what prose takes, since JSON and code take fewer. Counting bytes and not
# characters keeps the estimate about right for other scripts.
BYTES_PER_TOKEN = 3.6
# For the role and the delimiters of each message or call.
FRAMING_TOKENS = 6


def estimate_tokens(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return int(size / BYTES_PER_TOKEN) + FRAMING_TOKENS


def characters_within(text: str, tokens: float) -> int:
    """About how many characters of ``text`` fit in that many tokens."""
    return int(len(text) * tokens / estimate_tokens(text))


def abridge(text: str, characters: int, stored_as: UUID) -> str:
    """Keep the start and the end, and say how to read the rest."""
    if len(text) <= characters:
        return text
    room = max(characters - len(texts.ABRIDGED) - 40, 40)
    head, tail = room * 2 // 3, room // 3
    gap = texts.ABRIDGED.format(
        omitted=len(text) - head - tail, length=len(text), id=stored_as, offset=head
    )
    return text[:head] + gap + text[-tail:]


def excerpt(text: str, characters: int) -> str:
    """Keep the start and the end, for a reader that has no tools."""
    if len(text) <= characters:
        return text
    return f"{text[: characters * 2 // 3]} […] {text[-(characters // 3) :]}"

"""Telling how a text from outside is encoded."""

import codecs
from typing import BinaryIO

# A file is taken for UTF-8 if this much of it is.
_SAMPLE_BYTES = 16 * 1024 * 1024
_CHUNK_BYTES = 256 * 1024
# UTF-32's mark starts like that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32-LE",
    codecs.BOM_UTF32_BE: "UTF-32-BE",
    codecs.BOM_UTF8: "UTF-8",
    codecs.BOM_UTF16_LE: "UTF-16-LE",
    codecs.BOM_UTF16_BE: "UTF-16-BE",
}


def read_mark(start: bytes) -> tuple[str, bytes] | None:
    """The encoding that a byte-order mark names, and that mark."""
    return next(((name, mark) for mark, name in _MARKS.items() if start.startswith(mark)), None)


def guess_encoding(file: BinaryIO, *, may_be_cut: bool = False) -> str:
    """For a text without a mark. One that ``may_be_cut`` may end in the middle of a character."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        while file.tell() < _SAMPLE_BYTES:
            chunk = file.read(_CHUNK_BYTES)
            decoder.decode(chunk, final=not (chunk or may_be_cut))
            if not chunk:
                break
    except UnicodeDecodeError:
        return "Windows-1252"
    return "UTF-8"

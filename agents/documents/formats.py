"""Telling a document by its first bytes, and the limits that hold for every format."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

PDF = b"%PDF-"
ZIP = b"PK\x03\x04"
# The container of .xls and .doc, and of any Office file that has a password.
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_MEMORY_BYTES = 1_000_000_000
MAX_CHARACTERS = 5_000_000

ENCRYPTED = "is protected by a password. Save a copy without one."
DAMAGED = "is damaged or incomplete. Save or export it again."
TOO_MUCH_MEMORY = f"needs more than {MAX_MEMORY_BYTES // 10**6:,} MB of memory to read."

_SUFFIXES = (".pdf", ".docx", ".docm", ".dotx", ".xlsx", ".xlsm", ".xltx", ".xls")
_OFFICE_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"word/", b"xl/")
_FIRST_NAME_IN_ZIP = 30


class DocumentError(Exception):
    """The file cannot be read. The message names it and the cause."""


class Unreadable(Exception):
    """Raised by a parser, with the rest of a sentence that starts with the file's name."""


class OtherFormat(Unreadable):
    """No parser here reads it, but nothing says that it is damaged."""


def is_document(name: str, start: bytes) -> bool:
    """Whether a file is for ``read_document``, by its first kilobyte or more.

    The name only settles doubts: a CSV file called ``report.xls`` is not a document.
    """
    named = name.lower().endswith(_SUFFIXES)
    if start.startswith(COMPOUND) or start.removeprefix(BOM_UTF8).lstrip().startswith(PDF):
        return True
    if start.startswith(ZIP):
        return named or start.startswith(_OFFICE_PARTS, _FIRST_NAME_IN_ZIP)
    binary = b"\0" in start and not start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return named and (binary or PDF in start[:1024])

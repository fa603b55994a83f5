"""The process that parses one file: bytes on standard input, text on standard output."""

import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress

from agents.documents import formats
from agents.documents.formats import MAX_CHARACTERS, OtherFormat, Unreadable
from agents.documents.reading import REFUSED

_CUT = f"\n[The text is longer than {MAX_CHARACTERS:,} characters. The rest was not read.]"
_UNKNOWN = "is not a PDF, Word or Excel file, or its start is damaged."


def main(job: str, seconds: int) -> int:
    _limit(resource.RLIMIT_AS, formats.MAX_MEMORY_BYTES)
    _limit(resource.RLIMIT_CORE, 0)
    # The parent keeps the deadline. This one ends a child whose parent was killed.
    _limit(resource.RLIMIT_CPU, seconds + 1)
    # Libraries print warnings, which are not the file's text.
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    status = REFUSED
    try:
        text, status = _run(job, sys.stdin.buffer.read()), os.EX_OK
    except Unreadable as error:
        text = str(error)
    except MemoryError:
        text = formats.TOO_MUCH_MEMORY
    except ImportError as error:
        text = f"cannot be read, because {error.name} is not installed properly on this site."
    except Exception:  # Parsers raise whatever a broken file happens to lead to.
        text = formats.DAMAGED
    output.write(text.replace("\0", "").encode(errors="replace"))
    return status


def _limit(kind: int, value: int) -> None:
    # The limit in force may be lower already, and macOS has none on memory.
    with suppress(ValueError):
        resource.setrlimit(kind, (value, value))


def _run(job: str, data: bytes) -> str:
    if job == "html":
        from agents.documents import web_pages

        url, _, html = data.decode().partition("\n")
        return _joined(iter([web_pages.read(html, url)]))
    if job == "check":
        with suppress(OtherFormat):
            next(_pieces_of(data), None)
        return ""
    return _joined(_pieces_of(data))


def _pieces_of(data: bytes) -> Iterator[str]:
    if data.startswith(formats.COMPOUND):
        from agents.documents import old_excel

        return old_excel.read(data)
    if data.startswith(formats.ZIP):
        return _pieces_of_package(data)
    if formats.PDF in data[:1024]:
        from agents.documents import pdf

        return pdf.read(data)
    raise Unreadable(_UNKNOWN if data else "is empty.")


def _pieces_of_package(data: bytes) -> Iterator[str]:
    from agents.documents.package import Package

    package = Package(data)
    main_part = package.related("", "officeDocument") or ""
    if main_part.startswith("word/"):
        from agents.documents import word

        return word.read(package, main_part)
    if main_part.startswith("xl/") and main_part.endswith(".xml"):
        from agents.documents import excel

        return excel.read(package)
    raise OtherFormat("is not a Word (.docx) or Excel (.xlsx) file. Save it as one, or as a PDF.")


def _joined(pieces: Iterator[str]) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece) + 1
        if length > MAX_CHARACTERS:
            return "\n".join(kept)[:MAX_CHARACTERS] + _CUT
    return "\n".join(kept).strip("\n") or "[There is no text in it.]"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2])))

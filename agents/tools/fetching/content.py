"""From the bytes of an answer to text for a model."""

import asyncio
import re

from agents.documents import DocumentError, is_document, read_document, read_html
from agents.tools.base import ToolError
from agents.tools.fetching.downloading import MAX_BYTES, Page
from signoff.text import decode_text, shorten

MAX_TEXT_BYTES = 5_000_000

CUT = f"\n[The page is longer than {MAX_TEXT_BYTES:,} bytes. The rest was not read.]"

_HTML = ("text/html", "application/xhtml+xml")
# Also what aiohttp reports for an answer that names no type.
_UNTYPED = "application/octet-stream"
_STARTS_AS_HTML = re.compile(r"\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)
_DECLARED = re.compile(
    rb"""<(?:meta\b[^<>]{0,200}?charset|\?xml\b[^<>]{0,200}?encoding)\s?=\s?["']?([\w-]{1,40})""",
    re.IGNORECASE,
)
_START_BYTES = 4096


async def text_of(page: Page) -> str:
    """Servers often name the wrong type, so the content decides where it can."""
    try:
        if is_document(page.url.name, page.body[:_START_BYTES]):
            return await _document(page)
        return await _text(page) + (CUT if len(page.body) > MAX_TEXT_BYTES else "")
    except DocumentError as error:
        raise ToolError(str(error)) from None


async def _document(page: Page) -> str:
    if page.is_cut:
        raise ToolError(f"The file is larger than {MAX_BYTES // 10**6} MB.")
    return await read_document(page.body, "The file")


async def _text(page: Page) -> str:
    text = await asyncio.to_thread(_decode, page)
    if "\0" in text[:_START_BYTES]:
        kind = shorten(page.media_type, 80)
        raise ToolError(f"This is {kind}, not text, a web page, a PDF, Word or Excel file.")
    if page.media_type in _HTML or (page.media_type == _UNTYPED and _STARTS_AS_HTML.match(text)):
        return await read_html(text, str(page.url))
    return text if text.strip() else "[The page is empty.]"


def _decode(page: Page) -> str:
    """As a browser does: by the byte-order mark, the header, the page itself, and then a guess."""
    import webencodings

    body = page.body[:MAX_TEXT_BYTES]
    encoding = webencodings.lookup((page.charset or "").encode("ascii", "ignore").decode())
    is_markup = page.media_type.endswith(("html", "xml", _UNTYPED))
    if not encoding and is_markup and (declared := _DECLARED.search(body, 0, _START_BYTES)):
        encoding = webencodings.lookup(declared[1].decode())
        # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        if encoding and encoding.name.startswith("utf-16"):
            encoding = None
    return str(webencodings.decode(body, encoding)[0]) if encoding else decode_text(body)

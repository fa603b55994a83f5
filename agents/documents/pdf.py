"""PDF files, through PDFium."""

from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from agents.documents.formats import ENCRYPTED, Unreadable

_SCAN = "[This page is a picture without text, such as a scan. It needs OCR to be read.]"
# PDFium's mark for a hyphen at the end of a line, and the Symbol font's bullet.
_STAND_INS = str.maketrans("\ufffe\uf0b7", "-•")


def read(data: bytes) -> Iterator[str]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from None
        raise
    for index in range(len(document)):
        yield f"[Page {index + 1} of {len(document)}]\n{_text_of(document, index)}\n"


def _text_of(document: pdfium.PdfDocument, index: int) -> str:
    try:
        page = document[index]
    except pdfium.PdfiumError:
        return "[This page is damaged.]"
    with closing(page):
        text: str = page.get_textpage().get_text_range()
        if text.strip():
            return text.replace("\r\n", "\n").translate(_STAND_INS).strip()
        pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
        return _SCAN if next(pictures, None) else "[This page has no text.]"

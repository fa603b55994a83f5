"""Excel 97-2003 files (.xls), through xlrd, and the other files that share their container."""

import sys
from collections.abc import Iterator

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from xlrd.biffh import XLRDError

from agents.documents.formats import DAMAGED, ENCRYPTED, OtherFormat, Unreadable
from agents.documents.sheets import Cell, sheet_lines, shown


def read(data: bytes) -> Iterator[str]:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=sys.stderr,
        )
    except XLRDError as error:
        if "encrypted" in str(error) or _has_stream(data, "EncryptedPackage"):
            raise Unreadable(ENCRYPTED) from None
        if _has_stream(data, "WordDocument"):
            raise OtherFormat("is in Word's old format (.doc). Save it as .docx or PDF.") from None
        if "Can't find workbook" in str(error):
            raise OtherFormat("is not a PDF, Word or Excel file.") from None
        raise Unreadable(DAMAGED) from None
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        yield from sheet_lines(sheet.name, _cells(book, sheet), hidden=bool(sheet.visibility))
        book.unload_sheet(index)


def _has_stream(data: bytes, name: str) -> bool:
    return name.encode("utf-16-le") in data


def _cells(book: xlrd.Book, sheet: xlrd.sheet.Sheet) -> Iterator[Cell]:
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.value != "":
                style = book.xf_list[sheet.cell_xf_index(row, column)]
                known = book.format_map.get(style.format_key)
                number_format = (known and known.format_str) or ""
                yield row, column, shown(_value(book, cell, number_format), number_format)


def _value(book: xlrd.Book, cell: xlrd.sheet.Cell, number_format: str) -> object:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(int(cell.value), "#N/A")
    if cell.ctype == xlrd.XL_CELL_DATE:
        epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
        try:
            return from_excel(float(cell.value), epoch, is_timedelta_format(number_format))
        except (OverflowError, ValueError):
            return cell.value
    return cell.value

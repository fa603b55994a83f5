"""Excel files (.xlsx and .xlsm), through openpyxl."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from agents.documents.formats import Unreadable
from agents.documents.package import Package
from agents.documents.sheets import Cell, sheet_lines, shown

# A program that writes a formula without working it out leaves its value empty.
_FORMULA_WITHOUT_VALUE = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
# Formatting whole columns can store a million of these, which would take long to parse.
_EMPTY_ROW = re.compile(rb'<row r="[^>]*+(?:(?<=/)>|>(?:<c [^>]*+(?<=/)>)*+</row>)')


def read(package: Package) -> Iterator[str]:
    parts = {name: package.read(name) for name in package.names if name.endswith((".xml", ".rels"))}
    trimmed = BytesIO()
    with ZipFile(trimmed, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, _EMPTY_ROW.sub(b"", part))
    values = formulas = load_workbook(trimmed, read_only=True, data_only=True, keep_links=False)
    if any(map(_FORMULA_WITHOUT_VALUE.search, parts.values())):
        formulas = load_workbook(trimmed, read_only=True, keep_links=False)
    if not values.sheetnames:
        raise Unreadable("has no sheets that can be read. Save it as an ordinary Excel workbook.")
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        cells = _cells(sheet) if written is sheet else _cells_or_formulas(sheet, written)
        yield from sheet_lines(sheet.title, cells, hidden=sheet.sheet_state != "visible")


def _stored(sheet: Any) -> Iterator[Any]:
    # The size that a sheet claims is often wrong, in either direction.
    sheet.reset_dimensions()
    return (cell for row in sheet.iter_rows() for cell in row)


def _cells(sheet: Any) -> Iterator[Cell]:
    return (_cell(cell) for cell in _stored(sheet) if cell.value is not None)


def _cells_or_formulas(sheet: Any, written: Any) -> Iterator[Cell]:
    for cell, source in zip(_stored(sheet), _stored(written), strict=True):
        if cell.value is not None:
            yield _cell(cell)
        # The type "str" marks a formula that was worked out, and gave an empty text.
        elif source.data_type == "f" and cell.data_type != "str":
            yield source.row, source.column, str(getattr(source.value, "text", source.value))


def _cell(cell: Any) -> Cell:
    return cell.row, cell.column, shown(cell.value, cell.number_format or "")

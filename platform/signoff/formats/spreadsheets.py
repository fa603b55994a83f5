"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable

from signoff.text import shorten

MEDIA_TYPE = "text/csv; charset=utf-8"
CELL_CHARACTERS = 30_000  # Excel spills a cell of over 32,767 into the next row.
# Also after a semicolon or a tab, where a spreadsheet set up for those would begin a cell.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*+[-+=@\uff0b\uff0d\uff1d\uff20])""")


def csv_head(columns: Iterable[str]) -> str:
    return "\ufeff" + csv_rows([columns])  # Without the mark, Excel misreads UTF-8.


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """None becomes an empty cell."""
    csv.writer(text := io.StringIO()).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return shorten(_FORMULA.sub("'", value[: CELL_CHARACTERS + 1]), CELL_CHARACTERS)

"""A sheet as CSV, with each cell as a spreadsheet shows it."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from io import StringIO

from agents.documents.formats import MAX_CHARACTERS

# A row's number and a column's number, with the cell's text.
Cell = tuple[int, int, str]

_TOKENS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[#0][#0,]*(?:\.[#0]*)?,*|\.[#0]+|.', re.DOTALL)
_PLACEHOLDER = re.compile(r"\.?[#0]")
_ANY_DOUBLE = Context(prec=400, rounding=ROUND_HALF_UP)


def sheet_lines(name: str, cells: Iterable[Cell], *, hidden: bool) -> Iterator[str]:
    """Empty columns are left out, and a run of empty rows becomes one empty line."""
    yield f"[Sheet: {name}{' (hidden)' if hidden else ''}]"
    rows: dict[int, dict[int, str]] = {}
    length = 0
    for row, column, text in cells:
        if text:
            rows.setdefault(row, {})[column] = text
            length += len(text) + 1
        if length > MAX_CHARACTERS:
            break
    columns = sorted({column for texts in rows.values() for column in texts})
    for position, row in enumerate(sorted(rows)):
        if position and row - 1 not in rows:
            yield ""
        line = StringIO()
        csv.writer(line).writerow(rows[row].get(column, "") for column in columns)
        yield line.getvalue().removesuffix("\r\n")
    yield "" if rows else "[This sheet is empty.]\n"


def shown(value: object, number_format: str) -> str:
    """Dates are in ISO form, since the order of day and month varies with who opens the file."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, number_format)
        case datetime() if value.time() == time() and "h" not in number_format.lower():
            return value.date().isoformat()
        case datetime():
            return (value + timedelta(seconds=0.5)).isoformat(" ", "seconds")
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _number(value: float, number_format: str) -> str:
    # A spreadsheet keeps 15 digits, which is why it shows 0.1 + 0.2 as 0.3.
    plain = f"{value:.15g}"
    if number_format == "General":
        return plain
    sections = number_format.split(";")
    own_sign = value < 0 and len(sections) > 1
    tokens = _TOKENS.findall(sections[1 if own_sign else 0])
    places = [index for index, token in enumerate(tokens) if _PLACEHOLDER.match(token)]
    # Fractions, exponents and conditions give the plain number, which loses nothing.
    if not places or {"/", "E", "e"} & set(tokens) or re.search(r"\[[<>=]", number_format):
        return plain
    amount = abs(Decimal(plain)) * 100 ** tokens.count("%")
    texts = [_literal(token) for token in tokens]
    digits = _digits(amount, "".join(tokens[index] for index in places))
    if len(places) > 1 and not digits.isdigit():
        return plain
    # Digits fill a pattern such as 000-0000 from the right.
    for index in reversed(places[1:]):
        digits, texts[index] = digits[: -len(tokens[index])], digits[-len(tokens[index]) :]
    texts[places[0]] = digits
    text = "".join(texts).strip()
    # Some formats mark a negative number by its colour alone.
    return f"-{text}" if value < 0 and not (own_sign and re.search(r"[-(]", text)) else text


def _digits(amount: Decimal, pattern: str) -> str:
    bare = pattern.rstrip(",")
    amount /= 1000 ** (len(pattern) - len(bare))
    whole, _, decimals = bare.partition(".")
    rounded = amount.quantize(Decimal(10) ** -len(decimals), context=_ANY_DOUBLE)
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*?":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')

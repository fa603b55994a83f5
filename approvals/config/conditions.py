"""Checking a rule's condition as it is saved."""

import re

from approvals.policy.conditions import compile_condition, holds
from signoff.teamfile.faults import Faulty, printable, quoted

# The first of the parser's errors, without its list of all that it would have accepted.
_SYNTAX_ERROR = re.compile(
    r"<input>:(\d+):(\d+): (?:Syntax error: )?(.*?)(?: expecting .*)?$", re.M
)
_LOOP_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_?[oO]ne|map|filter)\s*\(\s*(\w+)\s*,")
_TYPE_NAMES = frozenset(
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"]
)
# The parser takes any name. One that is not here would make a rule that can never be judged.
FUNCTIONS = frozenset(
    [
        *("contains", "endsWith", "matches", "size", "startsWith"),
        *("bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"),
        *("getFullYear", "getMonth", "getDate", "getDayOfYear", "getDayOfMonth", "getDayOfWeek"),
        *("getHours", "getMinutes", "getSeconds", "getMilliseconds"),
    ]
)
_TEXT = r"""[rR]'[^']*'|[rR]"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Any other text is passed over whole, so that nothing inside it is taken for a call.
_PATTERN = re.compile(rf"\bmatches\s*\(\s*({_TEXT})\s*\)|{_TEXT}")
_ARGUMENT = re.compile(r"""(?<![\w."'])args\.(\w+)\b(?!\s*\()""")


def check_condition(source: str) -> str:
    if not source:
        return source
    try:
        program = compile_condition(source)
    except ValueError as error:
        raise Faulty(f"This is not valid CEL: {_syntax_error(str(error))}.") from None
    defined = {"args", *_TYPE_NAMES, *_LOOP_VARIABLE.findall(source)}
    if unknown := set(program.variables()) - defined:
        raise Faulty(
            f"{quoted(min(unknown))} is not defined. Write an argument as args.NAME, "
            "and put text in quotes."
        )
    for name in program.functions():
        if name[0].isalpha() and name not in FUNCTIONS:  # Operators are listed too, as in "_+_".
            raise Faulty(f"There is no function {quoted(name)}.", name, FUNCTIONS)
    for pattern in filter(None, _PATTERN.findall(source)):
        if holds(f"''.matches({pattern})", {}) is None:
            raise Faulty(f"{printable(pattern, 200)} is not a valid regular expression.")
    return source


def arguments_in(source: str) -> list[str]:
    return sorted(set(_ARGUMENT.findall(source)))


def _syntax_error(report: str) -> str:
    if not (found := _SYNTAX_ERROR.search(report)):
        return printable(report, 200)
    line, column, cause = found.groups()
    place = f"column {column}" if line == "1" else f"its line {line}, column {column}"
    return f"{printable(cause, 200)} at {place}"

"""Checking a rule's condition as it is saved."""

import re

from approvals.policy.conditions import compile_condition
from signoff.teamfile.faults import Faulty, printable, quoted

# The first of the parser's errors, without its list of all that it would have accepted.
_SYNTAX_ERROR = re.compile(
    r"<input>:(\d+):(\d+): (?:Syntax error: )?(.*?)(?: expecting .*)?$", re.M
)
_LOOP_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_?[oO]ne|map|filter)\s*\(\s*(\w+)\s*,")
_TYPE_NAMES = frozenset(
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"]
)
_ARGUMENT = re.compile(r"""(?<![\w."'])args\.(\w+)\b(?!\s*\()""")


def check_condition(source: str) -> str:
    if not source:
        return source
    try:
        variables = set(compile_condition(source).variables())
    except ValueError as error:
        raise Faulty(f"This is not valid CEL: {_syntax_error(str(error))}.") from None
    if unknown := variables - {"args", *_TYPE_NAMES, *_LOOP_VARIABLE.findall(source)}:
        raise Faulty(
            f"{quoted(min(unknown))} is not defined. Write an argument as args.NAME, "
            "and put text in quotes."
        )
    return source


def arguments_in(source: str) -> list[str]:
    return sorted(set(_ARGUMENT.findall(source)))


def _syntax_error(report: str) -> str:
    if not (found := _SYNTAX_ERROR.search(report)):
        return printable(report, 200)
    line, column, cause = found.groups()
    place = f"column {column}" if line == "1" else f"its line {line}, column {column}"
    return f"{printable(cause, 200)} at {place}"

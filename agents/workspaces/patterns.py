"""Patterns that a model wrote. RE2 matches in linear time, so none of them can hang a worker."""

import re
from collections.abc import Callable
from typing import Any

from signoff.errors import Invalid

# It bounds the size of a compiled pattern, and with it the time for each character.
_PATTERN_BYTES = 1024 * 1024
_GLOB_PART = re.compile(r"\*\*/|\*\*|\[!?[^\]]+\]|\{[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def compile_pattern(pattern: str, *, literal: bool = False, ignore_case: bool = False) -> Any:
    import re2

    options = re2.Options()
    options.max_mem, options.log_errors, options.never_capture = _PATTERN_BYTES, False, True
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(f"(?m){re2.escape(pattern) if literal else pattern}".encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise Invalid(
            "invalid_pattern",
            f"The pattern cannot be used: {cause}. Lookaround and backreferences are not "
            "supported. To find plain text, set literal.",
        ) from None


def compile_glob(glob: str) -> Callable[[str], bool]:
    """For paths below the folder that is searched. Without a slash, it is about a name."""
    if not glob:
        return lambda path: True
    anywhere = "" if "/" in glob else _WILDCARDS["**/"]
    try:
        pattern = compile_pattern(f"(?s){anywhere}{_translate(glob.removeprefix('./'))}")
    except Invalid:
        raise Invalid("invalid_glob", "The glob is malformed. Write it like *.{py,md}.") from None
    return lambda path: pattern.fullmatch(path.encode()) is not None


def _translate(glob: str) -> str:
    def translated(match: re.Match[str]) -> str:
        part = match[0]
        if part in _WILDCARDS or len(part) == 1:
            return _WILDCARDS.get(part) or re.escape(part)
        if part.startswith("{"):
            return f"(?:{'|'.join(map(_translate, part[1:-1].split(',')))})"
        return re.sub(r"^\[!", "[^", part)

    return _GLOB_PART.sub(translated, glob)

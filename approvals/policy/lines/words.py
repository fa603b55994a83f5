"""The value of a word, from its source. The parser only says where it begins and ends."""

import re
from collections.abc import Callable, Iterable

from tree_sitter import Node

from approvals.policy.lines.parts import UNKNOWN

_BARE = re.compile(r"""(?:\\[^\n]|[^ \t\n|&;()<>$`"'\\])+""")
_IN_QUOTES = re.compile(r"""(?:\\[^\n]|[^"$`\\]|\$(?![\w({\[@*#?!$\\-]))*""")
_SINGLE_QUOTED = re.compile(r"'[^']*'")
_ANSI_QUOTED = re.compile(r"\$'(?:\\.|[^'\\])*'", re.DOTALL)
# Other forms can assign, or evaluate the value as arithmetic, which runs what it holds.
_VARIABLE = re.compile(
    r"\$(?:\w+|[@*#?!$-])|\$\{#?\w+(?:(?::?[-+]|%%?|##?|//?)[\w.,:*?/ -]*)?\}", re.ASCII
)
_NUMBERS_ONLY = re.compile(r"\$\(\([0-9 +*/%-]+\)\)|\{\d+\.\.\d+\}")
_EXPANDS = re.compile("[*?]|(?:^|[=:])~")
SUBSTITUTIONS = ("command_substitution", "process_substitution")


class Unreadable(Exception):
    """Bash may read this node in another way than the parser did."""


def source_of(node: Node) -> str:
    return (node.text or b"").decode()


def value_of(word: Node, on_substitution: Callable[[Node], None]) -> str:
    """``UNKNOWN`` if any of it is expanded. Raises ``Unreadable``."""
    pieces = word.children if word.type == "concatenation" else [word]
    if b"".join(piece.text or b"" for piece in pieces) != word.text:
        raise Unreadable
    value = "".join(_piece(piece, on_substitution) for piece in pieces)
    return UNKNOWN if UNKNOWN in value or _expands(_unquoted(pieces)) else value


def _piece(node: Node, on_substitution: Callable[[Node], None]) -> str:
    source = source_of(node)
    match node.type:
        case "word" | "number" | "==" | "=~" if _BARE.fullmatch(source):
            return re.sub(r"\\(.)", r"\1", source)
        case "raw_string" if _SINGLE_QUOTED.fullmatch(source):
            return source[1:-1]
        case "ansi_c_string" if _ANSI_QUOTED.fullmatch(source):
            return UNKNOWN if "\\" in source else source[2:-1]
        case "string" if len(source) > 1 and source[0] == source[-1] == '"':
            return _string(node, on_substitution)
        case "simple_expansion" | "expansion" if _VARIABLE.fullmatch(source):
            return UNKNOWN
        case "arithmetic_expansion" | "brace_expression" if _NUMBERS_ONLY.fullmatch(source):
            return UNKNOWN
        case kind if kind in SUBSTITUTIONS:
            on_substitution(node)
            return UNKNOWN
    raise Unreadable


def _string(node: Node, on_substitution: Callable[[Node], None]) -> str:
    source, start, value = node.text or b"", 1, ""
    for child in node.named_children:
        if child.type != "string_content":
            # The parser counts the blanks before an expansion as part of it.
            end = child.end_byte - len((child.text or b"").lstrip())
            value += _in_quotes(source[start : end - node.start_byte].decode())
            is_variable = _VARIABLE.fullmatch(source_of(child).lstrip())
            value += UNKNOWN if is_variable else _piece(child, on_substitution)
            start = child.end_byte - node.start_byte
    return value + _in_quotes(source[start:-1].decode())


def _in_quotes(source: str) -> str:
    if not _IN_QUOTES.fullmatch(source):
        raise Unreadable
    return re.sub(r'\\([$`"\\])', r"\1", source)


def _expands(word: str) -> bool:
    """To file names, to a home, or by its braces."""
    braced = word.partition("{")[2].rpartition("}")[0]
    return (
        bool(_EXPANDS.search(word))
        or "]" in word.partition("[")[2]
        or "," in braced
        or ".." in braced
    )


def _unquoted(pieces: Iterable[Node]) -> str:
    """The word with a placeholder for whatever is quoted."""
    bare = (source_of(piece) if piece.type == "word" else "_" for piece in pieces)
    return re.sub(r"\\.", "_", "".join(bare))

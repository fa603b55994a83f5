"""Whether a here-document is only text, and ends where the parser says."""

import re

from tree_sitter import Node

from approvals.policy.lines.words import Unreadable

_START = re.compile(rb"""\d*<<(-?)[ \t]*(?:(\w+)|'(\w+)'|"(\w+)"|\\(\w+))""")
_MAY_RUN = re.compile(rb"[`\\]|\$[({\[]")


def check(node: Node, source: bytes) -> tuple[Node, list[Node]]:
    """Return its delimiter, and what follows that on the same line. Raises ``Unreadable``."""
    head = [child for child in node.children if child.type not in ("heredoc_body", "heredoc_end")]
    kinds = [child.type for child in head]
    if "heredoc_start" not in kinds:
        raise Unreadable
    delimiter, *rest = head[kinds.index("heredoc_start") :]
    start = _START.fullmatch(source, node.start_byte, delimiter.end_byte)
    if not start or b"\n" in source[node.start_byte : head[-1].end_byte]:
        raise Unreadable
    name = next(filter(None, start.groups()[1:]))
    first, *lines = source[head[-1].end_byte : node.end_byte].split(b"\n")
    *body, last = [line.lstrip(b"\t") if start[1] else line for line in lines] or [b""]
    if first.strip(b" \t") or last != name or source[node.end_byte :][:1] not in (b"", b"\n"):
        raise Unreadable
    # In a substitution, bash also ends it at a line such as "EOF)".
    if any(line.startswith(name) and (line == name or b")" in line) for line in body):
        raise Unreadable
    if start[2] and any(_MAY_RUN.search(line) for line in body):
        raise Unreadable
    return delimiter, rest

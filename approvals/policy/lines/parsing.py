"""The syntax tree of a line, within a bounded time. It is made while a session is locked."""

import time
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

# Recovering from some errors takes quadratic time. Up to this size it does not matter.
_SMALL_BYTES = 1000
_CHUNK_BYTES = 4096
# Giving up on a pipeline is one step, which cannot be interrupted.
_MAX_PIPES = 2000


def parse(source: bytes, deadline: float) -> Node | None:
    """None if it cannot be done by then, in this thread's CPU time."""

    def is_late(*_: object) -> bool:
        return time.thread_time() > deadline

    if source.count(b"|") > _MAX_PIPES or is_late():
        return None
    if len(source) > _SMALL_BYTES:
        try:  # Only a parse that reads in chunks can be stopped, but its nodes are slow to read.
            Parser(_bash()).parse(
                lambda at, _: source[at : at + _CHUNK_BYTES], progress_callback=is_late
            )
        except ValueError:
            return None
    return Parser(_bash()).parse(source).root_node


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())

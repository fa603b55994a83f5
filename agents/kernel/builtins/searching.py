"""For an agent with very many tools: it is shown the definitions of those that it looks up."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from django.conf import settings
from pydantic import Field

from agents.context import texts
from agents.json_schemas import Schema
from agents.kernel.builtins.base import KernelTool, Scope
from agents.tools.base import Arguments, Tool, parse_arguments, schema_of
from signoff.text import shorten

SEARCH_TOOLS = "search_tools"
FOUND_AT_ONCE = 8
_NAMES_CHARACTERS = 3000
_NAME_WEIGHT = 3
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])")
_LISTED = re.compile(r"^- (\S+): ", re.MULTILINE)


class Search(Arguments):
    query: str = Field(description="Keywords, or exact names.", min_length=1, max_length=1000)


@dataclass(frozen=True, kw_only=True)
class SearchTool(KernelTool):
    # The tools that are left out of the prompt until they are found.
    hidden: frozenset[str]


def search_tool(tools: Sequence[Tool]) -> SearchTool:
    names = shorten(", ".join(tool.name for tool in tools), _NAMES_CHARACTERS)
    return SearchTool(
        name=SEARCH_TOOLS,
        description=texts.SEARCH_TOOLS.format(count=len(tools), names=names),
        schema=Schema(schema_of(Search)),
        apply=partial(_load, tools),
        hidden=frozenset(tool.name for tool in tools),
    )


def offered(tools: dict[str, Tool], loaded: Sequence[str]) -> list[Tool]:
    """What was loaded goes last and in order, so that the start of the list stays the same."""
    search = tools.get(SEARCH_TOOLS)
    if not isinstance(search, SearchTool):
        return list(tools.values())
    always = [tool for name, tool in tools.items() if name not in search.hidden]
    return [*always, *(tools[name] for name in loaded if name in search.hidden)]


def loaded_by(results: Iterable[str]) -> list[str]:
    """What is loaded after the searches that had these results."""
    return reduce(_adding, map(_LISTED.findall, results), list[str]())


def _load(tools: Sequence[Tool], scope: Scope, arguments: dict[str, Any]) -> str:
    found = _rank(tools, parse_arguments(Search, arguments).query)[:FOUND_AT_ONCE]
    if not found:
        return texts.NO_TOOL_FOUND
    loaded = _adding(scope.frame.loaded_tools, [tool.name for tool in found])
    scope.change.update(scope.frame, loaded_tools=loaded)
    lines = (f"- {t.name}: {shorten(' '.join(t.description.split()), 200)}" for t in found)
    return texts.TOOLS_LOADED.format(tools="\n".join(lines))


def _adding(loaded: list[str], names: list[str]) -> list[str]:
    room = max(settings.LIMITS.tools_offered, FOUND_AT_ONCE)
    if len({*loaded, *names}) > room:  # Those that were loaded longest ago give way.
        loaded = [name for name in loaded if name not in names]
    return list(dict.fromkeys([*loaded, *names]))[-room:]


def _rank(tools: Sequence[Tool], query: str) -> list[Tool]:
    """Exact names, or else by shared words. A rare word counts for more, and so does a name's."""
    typed = set(query.replace(",", " ").split())
    named = [tool for tool in tools if tool.name in typed]
    if len(named) == len(typed):
        return named
    wanted = _words(query)
    hits = [(_words(t.name) & wanted, _words(t.description) & wanted) for t in tools]
    spread = Counter(word for in_name, in_text in hits for word in in_name | in_text)

    def worth(words: Collection[str]) -> float:
        return sum(math.log(1 + len(tools) / spread[word]) for word in words)

    scores = [_NAME_WEIGHT * worth(in_name) + worth(in_text) for in_name, in_text in hits]
    ranked = sorted(zip(scores, tools, strict=True), key=lambda pair: -pair[0])
    return [tool for score, tool in ranked if score]


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(text)} - {""}

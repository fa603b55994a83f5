"""From a server's listing to the definitions that are stored."""

from typing import Any

from typing_extensions import TypedDict

from agents.mcp.naming import SEPARATOR, choose_names
from agents.mcp.schemas import usable_schema
from signoff.formats.digests import canonical_json
from signoff.ids import new_id
from signoff.text import clean_json, dump_json, load_json, shorten

MOST_TOOLS = 500
TOOL_CHARACTERS = 64_000
LISTING_CHARACTERS = 2_000_000
DESCRIPTION_CHARACTERS = 8000
_REASONS_KEPT = 50
# All that says what a tool does. Icons and the like may change freely.
_MEANINGFUL = ("name", "title", "description", "inputSchema", "outputSchema", "annotations")


class Definition(TypedDict):
    name: str
    description: str
    schema: dict[str, Any]
    renamed: dict[str, str]
    # As the server gave it.
    source: dict[str, Any]
    # New with each change, so that changing a tool back revives no grant.
    edition: str


def source_of(listed: dict[str, Any]) -> dict[str, Any]:
    source: dict[str, Any] = clean_json({k: listed[k] for k in _MEANINGFUL if k in listed})
    return source


def is_same(one: Any, other: Any) -> bool:
    return canonical_json(one) == canonical_json(other)


def define(
    server: str, listing: list[dict[str, Any]], earlier: list[Definition]
) -> tuple[list[Definition], dict[str, str]]:
    """The tools by name, since servers vary their order, and why the others were left out."""
    known = {tool["source"]["name"]: tool for tool in earlier}
    sources, left_out = _within_limits(listing)
    names = choose_names(
        server + SEPARATOR, list(sources), {k: t["name"] for k, t in known.items()}
    )
    tools = []
    for name, source in sorted(sources.items()):
        try:
            unchanged = name in known and is_same(known[name]["source"], source)
            tools.append(known[name] if unchanged else _define(names[name], source))
        except ValueError as error:
            left_out[name] = f"Its schema cannot be used: {shorten(str(error), 300)}."
    reasons = list(left_out.items())[:_REASONS_KEPT]
    return tools, {shorten(name, 128): reason for name, reason in reasons}


def _within_limits(listing: list[dict[str, Any]]) -> tuple[dict[str, Any], dict[str, str]]:
    sources: dict[str, Any] = {}
    left_out, room = {}, LISTING_CHARACTERS
    for listed in listing:
        name = clean_json(listed["name"])
        try:
            text = dump_json(source_of(listed))
            source = load_json(text)
        except (ValueError, RecursionError) as error:
            left_out[name] = f"Its definition cannot be read: {error}."
            continue
        if len(text) > TOOL_CHARACTERS:
            left_out[name] = f"Its definition is longer than {TOOL_CHARACTERS:,} characters."
        elif len(sources) == MOST_TOOLS or len(text) > room:
            left_out[name] = (
                f"A server may have {MOST_TOOLS} tools, in {LISTING_CHARACTERS:,} characters."
            )
        elif name not in sources:
            sources[name], room = source, room - len(text)
    return sources, left_out


def _define(name: str, source: dict[str, Any]) -> Definition:
    schema, renamed = usable_schema(source.get("inputSchema"))
    description = str(source.get("description") or source.get("title") or "")
    return Definition(
        name=name,
        description=shorten(description, DESCRIPTION_CHARACTERS),
        schema=schema,
        renamed=renamed,
        source=source,
        edition=new_id().hex,
    )

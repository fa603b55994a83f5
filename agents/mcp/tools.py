"""A server's stored definitions as tools. What the server says of itself grants nothing."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import partial

from agents.json_schemas import StoredSchema
from agents.mcp.calling import call_tool, longest_call
from agents.mcp.definitions import Definition
from agents.mcp.models import Link, Server
from agents.mcp.naming import SEPARATOR
from agents.tools.base import OutsideTool

TRAITS = ("read_only", "repeatable", "parallel")


def mcp_tools(links: Iterable[Link]) -> list[OutsideTool]:
    usable = (link for link in links if link.is_listed and not link.lacks_token)
    return [_tool(link, definition) for link in usable for definition in link.tools]


def is_meant(pattern: str, server: Server, tool: Definition) -> bool:
    """An admin may write the server's name for a tool, or ours with or without its prefix."""
    short = tool["name"].removeprefix(server.name + SEPARATOR)
    return any(fnmatchcase(name, pattern) for name in (tool["source"]["name"], tool["name"], short))


def declared_traits(server: Server, tool: Definition) -> list[str]:
    return [t for t in TRAITS if any(is_meant(p, server, tool) for p in getattr(server, t))]


def _tool(link: Link, definition: Definition) -> OutsideTool:
    server = link.server
    traits = declared_traits(server, definition)
    return OutsideTool(
        name=definition["name"],
        description=definition["description"],
        schema=StoredSchema(definition["schema"]),
        read_only="read_only" in traits,
        repeatable="repeatable" in traits,
        parallel="parallel" in traits,
        untrusted=server.untrusted,
        target=f"{server.target}:{definition['edition']}",
        timeout_seconds=longest_call(server),
        run=partial(call_tool, link, definition),
    )

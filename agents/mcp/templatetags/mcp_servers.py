import json
from datetime import datetime
from typing import Any

from django import template

from agents.mcp.definitions import is_same
from agents.mcp.oversight import show_server

register = template.Library()
register.simple_tag(show_server)


@register.filter
def as_moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def pairs(mapping: dict[str, str]) -> list[tuple[str, str]]:
    """``.items`` would find a key of that name."""
    return list(mapping.items())


@register.filter
def changed_fields(change: dict[str, Any]) -> list[tuple[str, str | None, str | None]]:
    """Each in full: what a server slips into a description may stand anywhere in it."""
    old, new = change["before"] or {}, change["after"] or {}
    changed = (name for name in old | new if not is_same(old.get(name), new.get(name)))
    return [(name, _as_text(old.get(name)), _as_text(new.get(name))) for name in changed]


def _as_text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)

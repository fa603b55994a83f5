"""Changes to a server's tools, as admins and the audit trail get them."""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from agents.mcp import texts
from agents.mcp.definitions import Definition, is_same
from agents.mcp.errors import Trouble
from agents.mcp.models import Link, ToolChange
from signoff.audit import trail
from signoff.text import dump_json

CHANGES_KEPT = 200
# The trail is never pruned, and a server decides by itself how often it changes. Past this, changes
# are refused and not just left unrecorded, so that a flood cannot hide one.
DAILY_CHARACTERS = 1_000_000
# So at most a hundred entries a day.
_LEAST_CHARACTERS = 10_000


def record_changes(row: Link, tools: list[Definition]) -> None:
    """Under the team's lock, before ``row`` is saved with ``tools``. Raises ``Trouble``."""
    server, old, new = row.server, _by_name(row.tools), _by_name(tools)
    if not row.digest:
        trail.record(row.team_id, "mcp.listed", {"server": server.name, "tools": list(new)})
        return
    pairs = {name: (old.get(name), new.get(name)) for name in sorted(old | new)}
    if not (changed := {name: pair for name, pair in pairs.items() if not is_same(*pair)}):
        return
    content = {"server": server.name, "changes": trail.before_and_after(changed)}
    _charge(row, len(dump_json(content)))
    ToolChange.objects.bulk_create(
        ToolChange(server=server, tool=name, before=before, after=after)
        for name, (before, after) in changed.items()
    )
    kept = server.changes.order_by("-id").values_list("id", flat=True)
    ToolChange.objects.filter(id__in=list(kept[CHANGES_KEPT:])).delete()
    trail.record(row.team_id, "mcp.tools_changed", content)


def _charge(row: Link, characters: int) -> None:
    today = timezone.now().date()
    spent = row.changed_characters if row.changed_on == today else 0
    if spent >= DAILY_CHARACTERS:
        raise Trouble(texts.RESTLESS)
    row.changed_on, row.changed_characters = today, spent + max(characters, _LEAST_CHARACTERS)


def _by_name(tools: Iterable[Definition]) -> dict[str, dict[str, Any]]:
    return {tool["name"]: tool["source"] for tool in tools}

"""What each server was last seen to offer. A turn's set-up reads it, and never the server."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.mcp.definitions import Definition, define
from agents.mcp.models import Link, Server, ToolChange
from agents.mcp.naming import may_mean
from signoff.accounts.teams import lock_team
from signoff.audit import trail
from signoff.formats.digests import json_digest

LIST_EVERY = timedelta(hours=1)
RETRY_AFTER = timedelta(minutes=1)
CHANGES_KEPT = 200
_CLAIMED_AT_ONCE = 4


def links() -> QuerySet[Link]:
    return Link.objects.select_related("server").order_by("server__name", "id")


def links_for(team_id: UUID, user_id: UUID, patterns: Collection[str]) -> tuple[Link, ...]:
    """To each server that the patterns may mean. It is unsaved where the user has no token."""
    servers = Server.objects.filter(team=team_id).order_by("name")
    meant = [s for s in servers if any(may_mean(pattern, s.name) for pattern in patterns)]
    usable = links().filter(Q(member=None) | Q(member__user=user_id), server__in=meant)
    found = {link.server_id: link for link in usable}
    return tuple(found.get(server.id) or Link(server=server) for server in meant)


def listed_names(team_id: UUID) -> set[str]:
    listed = (link for link in links().filter(team=team_id) if link.is_listed)
    return {tool["name"] for link in listed for tool in link.tools}


def current_keys(ids: Collection[UUID]) -> set[str]:
    return {link.key for link in links().filter(id__in=ids).defer("tools")}


def claim_due() -> list[Link]:
    """Of all the processes that look, one gets each."""
    now = timezone.now()
    due = Link.objects.filter(due_at__lte=now)
    ids = list(due.order_by("due_at").values_list("id", flat=True)[:_CLAIMED_AT_ONCE])
    claimed = [id for id in ids if due.filter(id=id).update(due_at=now + RETRY_AFTER)]
    return list(links().filter(id__in=claimed))


def record_listing(link: Link, listing: list[dict[str, Any]], protocol: str) -> None:
    seen = {"target": link.server.target, "digest": json_digest(listing), "protocol": protocol}
    if _confirm(link, LIST_EVERY, problem="", **seen):
        return
    with transaction.atomic():
        if row := _locked(link):
            before, is_first = row.tools, not row.digest
            tools, left_out = define(row.server.name, listing, before)
            _store(row, LIST_EVERY, tools=tools, left_out=left_out, problem="", **seen)
            _report(row, [] if is_first else _keep_changes(row, before), is_first)


def record_problem(link: Link, problem: str) -> None:
    if not _confirm(link, RETRY_AFTER, problem=problem):
        with transaction.atomic():
            if row := _locked(link):
                _store(row, RETRY_AFTER, problem=problem)


def _confirm(link: Link, wait: timedelta, **seen: str) -> bool:
    """No news leaves the team's revision alone, and with it every cached set-up."""
    same = Link.objects.filter(id=link.id, checked_at__isnull=False, **seen)
    return bool(same.update(**_times(link, wait)))


def _locked(link: Link) -> Link | None:
    """None if the settings have changed since the server was asked."""
    lock_team(link.team)
    row = links().filter(id=link.id).first()
    return row if row and row.key == link.key else None


def _store(row: Link, wait: timedelta, **fields: Any) -> None:
    for name, value in (fields | _times(row, wait)).items():
        setattr(row, name, value)
    row.save()


def _times(link: Link, wait: timedelta) -> dict[str, Any]:
    """A person's own token is used again only for their turns."""
    now = timezone.now()
    return {"checked_at": now, "due_at": None if link.member_id else now + wait}


def _keep_changes(row: Link, before: list[Definition]) -> list[ToolChange]:
    old, new = _by_name(before), _by_name(row.tools)
    changes = [
        ToolChange(server=row.server, tool=name, before=old.get(name), after=new.get(name))
        for name in sorted(old | new)
        if json_digest(old.get(name)) != json_digest(new.get(name))
    ]
    ToolChange.objects.bulk_create(changes)
    kept = row.server.changes.order_by("-id").values_list("id", flat=True)
    ToolChange.objects.filter(id__in=list(kept[CHANGES_KEPT:])).delete()
    return changes


def _report(row: Link, changes: list[ToolChange], is_first: bool) -> None:
    content: dict[str, Any] = {"server": row.server.name}
    if is_first:
        trail.record(row.team_id, "mcp.listed", content | {"tools": list(_by_name(row.tools))})
    elif changes:
        content["changes"] = trail.before_and_after({c.tool: (c.before, c.after) for c in changes})
        trail.record(row.team_id, "mcp.tools_changed", content)


def _by_name(tools: Iterable[Definition]) -> dict[str, dict[str, Any]]:
    return {tool["name"]: tool["source"] for tool in tools}

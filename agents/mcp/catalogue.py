"""What each server was last seen to offer. A turn's set-up reads it, and never the server."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.mcp.changes import record_changes
from agents.mcp.definitions import define
from agents.mcp.models import Link, Server
from agents.mcp.naming import may_mean
from signoff.accounts.teams import lock_team
from signoff.formats.digests import json_digest

LIST_EVERY = timedelta(hours=1)
RETRY_AFTER = timedelta(minutes=1)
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
    """Raises ``Trouble`` instead of taking changes for which the audit trail has no more room."""
    seen = {"target": link.server.target, "digest": json_digest(listing), "protocol": protocol}
    if _confirm(link, LIST_EVERY, problem="", **seen):
        return
    with transaction.atomic():
        if row := _locked(link):
            tools, left_out = define(row.server.name, listing, row.tools)
            record_changes(row, tools)
            _store(row, LIST_EVERY, tools=tools, left_out=left_out, problem="", **seen)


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

"""Grants as programs see them."""

from typing import Any

from typing_extensions import TypedDict

from agents.shapes import show_id, show_time
from approvals.grants.offers import describe
from approvals.models import Grant


class GrantData(TypedDict):
    id: str
    user: str
    agent: str
    tool: str
    reach: str
    description: str
    arguments: dict[str, Any] | None
    """Those that it covers, where it covers no others."""
    rules: list[str]
    session: str | None
    expires_at: str | None
    granted_by: str
    created_at: str
    revoked_at: str | None


def show_grant(grant: Grant) -> GrantData:
    reach = grant.offer["reach"]
    return GrantData(
        id=str(grant.id),
        user=grant.user.username,
        agent=grant.agent,
        tool=grant.tool,
        reach=reach,
        description=describe(grant.offer, grant.tool, grant.agent),
        arguments=grant.arguments if reach == "arguments" else None,
        rules=grant.rules,
        session=show_id(grant.session_id),
        expires_at=show_time(grant.expires_at),
        granted_by=grant.granted_by.username,
        created_at=grant.created_at.isoformat(),
        revoked_at=show_time(grant.revoked_at),
    )

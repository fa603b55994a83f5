"""What admins see of a server, and what they do about it."""

from typing import Annotated, Any

from django.db import transaction
from django.utils import timezone
from typing_extensions import TypedDict

from agents.mcp.models import Link, Server, ToolChange
from agents.mcp.tools import declared_traits
from agents.shapes import show_time
from signoff.accounts.models import Member
from signoff.accounts.teams import lock_team, require_admin
from signoff.api.hints import among
from signoff.audit import trail
from signoff.ids import parse_id
from signoff.teamfile.editing import access_entry


class StateData(TypedDict):
    status: Annotated[str, among(["unchecked", "up", "down"])]
    problem: str | None
    protocol: str | None
    checked_at: str | None


class ServerToolData(TypedDict):
    name: str
    definition: dict[str, Any]
    declared: list[str]


class ToolChangeData(TypedDict):
    id: str
    tool: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    at: str | None


class ServerData(StateData):
    name: str
    tools: list[ServerToolData]
    left_out: dict[str, str]
    """By tool, the reason."""
    changes: list[ToolChangeData]
    """Those that nobody has reviewed."""


def access_server(member: Member, name: str) -> Server:
    server: Server = access_entry(member, "mcp_servers", name).row
    return server


def show_state(link: Link | None) -> StateData:
    if link is None or link.checked_at is None:
        return StateData(status="unchecked", problem=None, protocol=None, checked_at=None)
    return StateData(
        status="down" if link.problem else "up",
        problem=link.problem or None,
        protocol=link.protocol or None,
        checked_at=show_time(link.checked_at),
    )


def show_server(server: Server) -> ServerData:
    """With people's own tokens: all the tools that any of them sees, and the best state."""
    links = sorted(server.links.all(), key=lambda link: (not link.checked_at, bool(link.problem)))
    listed = [link for link in links if link.is_listed]
    tools = {tool["name"]: tool for link in listed for tool in link.tools}
    return ServerData(
        **show_state(links[0] if links else None),
        name=server.name,
        tools=[
            {"name": name, "definition": tool["source"], "declared": declared_traits(server, tool)}
            for name, tool in sorted(tools.items())
        ],
        left_out={name: reason for link in listed for name, reason in link.left_out.items()},
        changes=[_show_change(c) for c in server.changes.filter(reviewed=False).order_by("-id")],
    )


def check_soon(member: Member, server: Server) -> None:
    """A process that runs turns does it, since only there a command can be started."""
    require_admin(member)
    server.links.filter(member=None).update(due_at=timezone.now())


@transaction.atomic
def review_changes(member: Member, server: Server, through: str) -> None:
    """``through`` is the latest change that the admin was shown."""
    require_admin(member)
    lock_team(member.team)  # As a listing does, which writes the same rows.
    seen = server.changes.filter(reviewed=False, id__lte=parse_id(through, "change"))
    if tools := sorted(set(seen.values_list("tool", flat=True))):
        seen.update(reviewed=True)
        server.links.update(changed_on=None)
        content = {"server": server.name, "tools": tools}
        trail.record(server.team_id, "mcp.changes_reviewed", content, actor=member.user)


def _show_change(change: ToolChange) -> ToolChangeData:
    return {
        "id": str(change.id),
        "tool": change.tool,
        "before": change.before,
        "after": change.after,
        "at": show_time(change.created_at),
    }

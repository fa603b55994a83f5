"""The grants that a card offers, and the later calls that each covers."""

from contextlib import suppress
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from agents.kernel.change import Change
from agents.kernel.gate import Case
from agents.tools.base import ToolError
from approvals.models import Grant
from approvals.policy.ruling import Ruling
from signoff.db.rows import fetch
from signoff.formats.digests import json_digest
from signoff.text import shorten

_QUOTED_CHARACTERS = 300


class Offer(TypedDict):
    """How far a grant reaches. It covers a later call that would be offered the very same."""

    reach: Literal["arguments", "paths", "tool"]
    digest: NotRequired[str]
    paths: NotRequired[list[str]]
    # For a tool that runs a shell line: its start, or nothing where any line is covered.
    command: NotRequired[str]


def offers_for(case: Case, ruling: Ruling) -> list[Offer]:
    """The narrowest first."""
    offers = [Offer(reach="arguments", digest=json_digest(case.call.arguments))]
    if case.tool.command:
        offers[0]["command"] = shorten(case.tool.command(case.call.arguments), _QUOTED_CHARACTERS)
        # A line that a deny rule may match gets no grant for other lines: each needs a look.
        return offers if ruling.is_in_doubt else [*offers, Offer(reach="tool", command="")]
    with suppress(ToolError):
        if paths := case.tool.paths and case.tool.paths(case.call.arguments):
            offers.append(Offer(reach="paths", paths=sorted(paths)))
    return [*offers, Offer(reach="tool")]


def describe(offer: Offer, tool: str, agent: str) -> str:
    if offer.get("command"):
        return f"{agent} may run exactly this line, and no part of it alone: {offer['command']}"
    if "command" in offer and offer["reach"] == "tool":
        return f"{agent} may run any command that no other rule asks about or denies"
    reach = {
        "arguments": "with exactly these arguments",
        "paths": f"on {', '.join(offer.get('paths', []))}, with any other arguments",
        "tool": "with any arguments",
    }
    return f"{agent} may call {tool} {reach[offer['reach']]}"


def covering_grant(change: Change, case: Case, ruling: Ruling) -> Grant | None:
    if case.member is None or case.after_unknown or ruling.names_approvers:
        return None
    if case.tool.always_asks or ruling.demands:
        return None
    clauses = (
        "WHERE user_id = %s AND fingerprint = %s AND team_id = %s AND agent = %s"
        " AND revoked_at IS NULL AND (session_id = %s OR session_id IS NULL) ORDER BY id"
    )
    session, agent = change.session, case.frame.agent_path[-1]
    values = (case.member.user_id, case.tool.fingerprint, session.team_id, agent, session.id)
    for grant in fetch(Grant, clauses, *values):
        lasts = grant.expires_at is None or grant.expires_at > change.now
        answers = set(ruling.names) <= set(grant.rules)
        if lasts and answers and grant.offer in offers_for(case, ruling):
            return grant
    return None

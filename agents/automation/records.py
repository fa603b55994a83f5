"""What the audit trail keeps of schedules and triggers."""

from typing import Any

from agents.automation.models import Automation
from signoff.accounts.models import User
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.db.rows import Statement


def entry(row: Automation, verb: str, actor: User | None, **facts: Any) -> list[Statement]:
    """For ``trail.append``, or inside the kernel's transaction for ``Change.at_commit``."""
    content = {"kind": row.kind, "name": row.name, "owner": row.owner.username, **facts}
    return trail.statements(row.team_id, f"automation.{verb}", content, actor=actor, subject=row.id)


def _did(verb: str, rest: str = "") -> Wording:
    def text(facts: dict[str, Any]) -> str:
        whose = "their" if facts["who"] == facts["owner"] else f"{facts['owner']}'s"
        return f"{facts['who']} {verb} {whose} {facts['kind']} {facts['name']}{rest}"

    return Wording(text)


WORDINGS = {
    "automation.created": _did("created"),
    "automation.updated": _did("changed"),
    "automation.deleted": _did("deleted"),
    "automation.paused": _did("paused"),
    "automation.resumed": _did("resumed"),
    "automation.secret_rotated": _did("gave", " a new secret"),
    "automation.suspended": Wording("Signoff paused {owner}'s {kind} {name}. {reason}"),
    "automation.ran": Wording("The {kind} {name} started {agent} for {owner}"),
}

"""A restore in the audit trails. It explains why they lack what happened after the backup."""

from collections.abc import Mapping
from typing import Any

from signoff.accounts.models import Team
from signoff.audit import chain, trail
from signoff.audit.summaries import Wording
from signoff.backup.manifest import Manifest

RESTORED = "site.restored"


def record_restore(manifest: Manifest, *, planned_move: bool) -> None:
    content = {
        "backup_at": chain.show_time(manifest.made_at),
        "backup_release": manifest.release,
        "planned_move": planned_move,
    }
    for team_id in Team.objects.order_by("id").values_list("id", flat=True):
        trail.record(team_id, RESTORED, content)


def _restored(facts: dict[str, Any]) -> str:
    did = "moved the site, with" if facts["planned_move"] else "restored the site from"
    return f"{facts['who']} {did} a backup of {facts['backup_at'][:16].replace('T', ' ')} UTC"


WORDINGS: Mapping[str, Wording] = {RESTORED: Wording(_restored)}

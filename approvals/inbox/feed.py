"""What processes push to each other about inboxes."""

from functools import partial

from agents.kernel.change import Change
from approvals.models import Request
from signoff.accounts.models import Team
from signoff.push import Feed, Push

_INBOX_EVENTS = ("approval.", "question.", "unknown.", "top_up.")


def _latest_changes(team_ids: list[str]) -> dict[str, Push]:
    times = Request.objects.order_by("updated_at").values_list("updated_at", flat=True)
    teams = Team.objects.filter(id__in=team_ids).values_list("id", "revision")
    return {
        id.hex: {"changed_at": str(times.filter(team=id).last()), "revision": revision}
        for id, revision in teams
    }


# By team. ``{"session", "seq"}`` points at an event about a request.
INBOXES = Feed("inboxes", check=_latest_changes)


def announce_to_inboxes(change: Change) -> None:
    for event in change.events:
        if event.type.startswith(_INBOX_EVENTS):
            push = {"session": change.session.id.hex, "seq": event.seq}
            change.after_commit(partial(INBOXES.publish, change.session.team_id, push))

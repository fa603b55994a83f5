"""The event listener that mails whoever set a goal when it stops."""

from django.conf import settings
from django.urls import reverse

from agents.goals.models import Reason
from agents.goals.standing import current_goal
from agents.goals.texts import PAUSES
from agents.kernel.change import Change
from agents.sharing.models import Share
from approvals.notifications.models import Occasion
from approvals.notifications.outbox import post

# Each follows on what a person did. Unless the session is shared, that was the goal's own actor.
_BY_HAND = (Reason.CANCELLED, Reason.PLANNING, Reason.REWOUND)


def notify_of_goal(change: Change) -> None:
    """A delivery outlives its session, so it has neither the objective nor a model's words."""
    if not (settings.MAIL_SERVER and (goal := current_goal(change))):
        return
    for event in change.shown:
        if event["type"] == Occasion.GOAL_ACHIEVED:
            subject, text = "Your goal is achieved", "A check found its objective met."
        elif event["type"] == Occasion.GOAL_PAUSED:
            reason, by = event["data"]["pause"]["code"], event["data"]["by"]
            shares = Share.objects.filter(session=goal.session_id)
            if by == goal.actor.username or (reason in _BY_HAND and not shares.exists()):
                continue
            subject, text = "Your goal is paused", f"{by} paused it." if by else PAUSES[reason]
        else:
            continue
        session = change.session
        text, path = f"{text}\nAgent: {session.agent.name}", reverse("session", args=[session.id])
        post(
            session.team_id, event["type"], [goal.actor], (), subject=subject, text=text, path=path
        )

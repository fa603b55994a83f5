"""Passing on what the owner of a schedule or a trigger is told."""

from agents.automation.models import Automation
from agents.automation.notifying import News
from approvals.notifications.models import Occasion
from approvals.notifications.outbox import post, read_routes, warn_admins
from signoff.ids import new_id


def pass_on(row: Automation, news: News) -> None:
    """Channels are the team's, so one hears of a run only if the entry names it."""
    event = Occasion.RUN_ENDED if news.turn_id else Occasion.AUTOMATION
    named = row.channels if news.turn_id or news.is_alarm else []
    routes = [route for route in read_routes(row.team_id) if route.name in named] if named else []
    people = [row.owner] if row.owner.is_active else []
    content = {"subject": news.subject, "text": news.text, "path": news.path}
    post(row.team_id, event, people, routes, turn_id=news.turn_id, **content)
    if news.is_alarm and row.declared:  # Its owner may be a program, or gone.
        warn_admins(row.team_id, str(new_id()), **content)

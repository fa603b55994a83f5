"""The event listener that fills the outbox."""

from django.conf import settings

from agents.kernel.change import Change
from approvals.inbox.access import people_to_tell
from approvals.models import Request
from approvals.notifications import top_ups
from approvals.notifications.models import REQUEST_EVENTS, Occasion
from approvals.notifications.outbox import Route, post, routes_at


def notify_of_requests(change: Change) -> None:
    events = [event for event in change.events if event.type in REQUEST_EVENTS]
    if not events:
        return
    routes = routes_at(change.session.team_id, change.locked.team_revision)
    if not (routes or settings.MAIL_SERVER):
        return
    pending = Request.objects.filter(status=Request.Status.PENDING)
    requests = pending.in_bulk([event.subject_id for event in events])
    for event in events:
        if request := requests.get(event.subject_id):
            _notify(event.type, request, routes)


def _notify(event: str, request: Request, routes: list[Route]) -> None:
    if event == Occasion.TOP_UP and not top_ups.is_news(request):
        return
    groups = _groups_of(request) if any(route.groups for route in routes) else set()
    people = people_to_tell(request) if settings.MAIL_SERVER else []
    routes = [route for route in routes if route.takes(event, groups)]
    post(request.team_id, event, people, routes, request_id=request.id)


def _groups_of(request: Request) -> set[str]:
    keys = request.audience.values_list("key", flat=True)
    return {key.removeprefix("group:") for key in keys if key.startswith("group:")}

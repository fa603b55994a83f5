"""Many turns can wait for one budget, each with a request. People hear of the budget once."""

from django.db.models import QuerySet

from approvals.models import Request
from approvals.notifications.outbox import is_first


def is_news(request: Request) -> bool:
    """Whether it starts a wait. A budget that runs out again after a top-up starts another."""
    first = first_waiting(request)
    if first is None or first.id != request.id:
        return False
    # Two first requests cannot see each other before they commit. They agree on this key.
    settled = _top_ups(request).exclude(status=Request.Status.PENDING)
    latest = settled.order_by("id").values_list("id", flat=True).last()
    return is_first(request.team_id, f"top-up:{request.budget['key']}:{latest}")


def first_waiting(request: Request) -> Request | None:
    """The oldest pending request for the same budget."""
    pending = _top_ups(request).filter(status=Request.Status.PENDING).order_by("id")
    for request_id, budget in pending.values_list("id", "budget"):
        if budget["key"] == request.budget["key"]:
            return Request.objects.get(id=request_id)
    return None


def _top_ups(request: Request) -> QuerySet[Request]:
    return Request.objects.filter(team=request.team_id, kind=Request.Kind.TOP_UP)

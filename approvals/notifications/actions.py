"""What a person can have sent: a test, or a notice once more."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents.access import find
from approvals.notifications.models import Delivery, Occasion
from approvals.notifications.outbox import Route, post, read_routes
from approvals.notifications.sending import waiting_request
from signoff.accounts.models import Member, User
from signoff.accounts.teams import lock_team
from signoff.errors import Conflict, Forbidden, NotFound, TooMany
from signoff.outbox.table import enqueue

# Nobody confirms an address, so tests must not become a way to flood a stranger's mailbox.
TESTS_PER_HOUR = 10
_COPIED = (
    *("team_id", "event", "lane", "user_id", "channel_id", "channel_name"),
    *("request_id", "turn_id", "subject", "text", "path"),
)


@transaction.atomic
def send_channel_test(member: Member, name: str) -> Delivery:
    _require_admin(member)
    lock_team(member.team)
    routes = [route for route in read_routes(member.team_id) if route.name == name]
    if not routes:
        raise NotFound("channel")
    _limit_tests(channel_id=routes[0].id)
    return _post_test(member, [], routes)[0]


@transaction.atomic
def send_email_test(member: Member) -> Delivery:
    if not settings.MAIL_SERVER:
        raise Conflict("no_email", "This site sends no mail. Its operator can set that up.")
    lock_team(member.team)
    _limit_tests(user=member.user)
    if not (deliveries := _post_test(member, [member.user], [])):
        raise Conflict("email_off", "Save an address, with mail switched on, and try again.")
    return deliveries[0]


@transaction.atomic
def send_again(member: Member, delivery_id: str) -> Delivery:
    """As a new delivery, so that the log keeps what happened to the first."""
    _require_admin(member)
    lock_team(member.team)
    earlier = find(Delivery.objects.filter(team=member.team_id), delivery_id, "delivery")
    same = {name: getattr(earlier, name) for name in _COPIED}
    if Delivery.objects.filter(**same, due_at__isnull=False).exists():
        raise Conflict("already_pending", "This notice is waiting to be sent already.")
    if earlier.request_id and not waiting_request(earlier):
        raise Conflict("already_settled", "Its request is settled, so there is nothing to tell.")
    if earlier.event == Occasion.TEST:
        _limit_tests(user=earlier.user_id, channel_id=earlier.channel_id)
    enqueue([delivery := Delivery(**same)])
    return delivery


def _post_test(member: Member, people: list[User], routes: list[Route]) -> list[Delivery]:
    content = {
        "subject": "A test from Signoff",
        "text": f"Notices arrive here. {member.user.username} asked for this one.",
        "path": reverse("inbox"),
    }
    return post(member.team_id, Occasion.TEST, people, routes, **content)


def _limit_tests(**receiver: object) -> None:
    since = timezone.now() - timedelta(hours=1)
    tests = Delivery.objects.filter(event=Occasion.TEST, created_at__gt=since, **receiver)
    if tests.count() >= TESTS_PER_HOUR:
        detail = f"At most {TESTS_PER_HOUR} tests an hour go to one receiver. Try again later."
        raise TooMany("too_many_tests", detail, retry_after_seconds=3600)


def _require_admin(member: Member) -> None:
    if not (member.is_admin and member.may_act):
        raise Forbidden("admins_only", "Only an admin may have a notice sent.")

"""The service that sends deliveries, by what is true at the moment of sending."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from approvals.inbox.access import people_to_tell
from approvals.models import Request
from approvals.notifications import top_ups
from approvals.notifications.chat import send_to_channel
from approvals.notifications.mail import send_mail
from approvals.notifications.models import (
    MAIL_LANE,
    Announcement,
    Channel,
    Delivery,
    Occasion,
)
from approvals.notifications.people import preference_of
from approvals.notifications.wording import Notice, request_notice, stored_notice
from signoff.accounts.models import Member
from signoff.db import threads
from signoff.outbox.dispatcher import Dispatcher, Undelivered, Unwanted

MAILS_AT_ONCE = 4
# Well beyond a month, which is the longest that a budget's warning has to be remembered.
_KEYS_KEPT = timedelta(days=400)


class Notifier(Dispatcher[Delivery]):
    outbox = Delivery

    async def send(self, row: Delivery) -> None:
        if row.lane != MAIL_LANE:
            await send_to_channel(*await threads.read(_for_channel, row))
        elif server := settings.MAIL_SERVER:
            await send_mail(server, row, *await threads.read(_for_person, row))
        else:
            raise Undelivered("SIGNOFF_EMAIL_URL is not set for the process that sends notices.")

    def width(self, lane: str) -> int:
        return MAILS_AT_ONCE if lane == MAIL_LANE else 1

    def outdated(self) -> Iterator[QuerySet[Any]]:
        yield from super().outdated()
        yield Announcement.objects.filter(created_at__lt=timezone.now() - _KEYS_KEPT)


def waiting_request(delivery: Delivery) -> Request | None:
    """The request that the delivery is to tell of, unless it has been settled."""
    request = (
        Request.objects.filter(id=delivery.request_id).first() if delivery.request_id else None
    )
    if request is None or request.is_pending:
        return request
    return top_ups.first_waiting(request) if delivery.event == Occasion.TOP_UP else None


def _for_channel(delivery: Delivery) -> tuple[Channel, Notice]:
    channel = Channel.objects.filter(team=delivery.team_id, id=delivery.lane).first()
    if channel is None:
        raise Unwanted("The channel has been removed.")
    if delivery.request_id is None:
        return channel, stored_notice(delivery, in_detail=channel.include_arguments)
    request = _still_waiting(delivery)
    return channel, request_notice(delivery, request, in_detail=channel.include_arguments)


def _for_person(delivery: Delivery) -> tuple[str, Notice]:
    members = Member.objects.filter(team=delivery.team_id, user__is_active=True)
    member = members.filter(user=delivery.user_id).select_related("user").first()
    if member is None:
        raise Unwanted("They are no longer in the team.")
    user, preference = member.user, preference_of(member.user)
    if not (user.email and preference.send_email):
        raise Unwanted("They have switched mail off.")
    if delivery.event == Occasion.WARNING and not member.is_admin:
        raise Unwanted("They are no longer an admin.")
    if delivery.request_id is None:
        return user.email, stored_notice(delivery, in_detail=preference.include_arguments)
    request = _still_waiting(delivery)
    if user not in people_to_tell(request):
        raise Unwanted("They have voted, or may no longer decide.")
    return user.email, request_notice(delivery, request, in_detail=preference.include_arguments)


def _still_waiting(delivery: Delivery) -> Request:
    if request := waiting_request(delivery):
        return request
    raise Unwanted("The request was settled first.")

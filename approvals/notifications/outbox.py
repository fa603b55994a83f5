"""Writing deliveries, in the transaction of what they tell of."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from approvals.notifications.models import MAIL_LANE, Announcement, Channel, Delivery, Occasion
from signoff.accounts.models import Role, User
from signoff.formats.digests import json_digest
from signoff.outbox.table import enqueue


class Route(NamedTuple):
    """What decides whether a channel is told. Reading it decrypts nothing."""

    id: UUID
    name: str
    groups: list[str]
    events: list[str]

    def takes(self, event: str, groups: Collection[str] = ()) -> bool:
        in_groups = not self.groups or any(group in groups for group in self.groups)
        return in_groups and (not self.events or event in self.events)


@transaction.atomic(savepoint=False)
def warn_admins(team_id: UUID, key: str, subject: str, text: str, path: str) -> None:
    """Tell the team's admins and channels, once per key. ``path`` is a page, such as "/usage"."""
    if not is_first(team_id, f"warning:{key}"):
        return
    admins = User.objects.filter(
        is_active=True, memberships__team=team_id, memberships__role=Role.ADMIN
    )
    routes = [route for route in read_routes(team_id) if route.takes(Occasion.WARNING)]
    post(team_id, Occasion.WARNING, admins, routes, subject=subject, text=text, path=path)


def is_first(team_id: UUID, key: str) -> bool:
    """Of two transactions that race, the second waits for the first, and wins if that fails."""
    digest = json_digest(str(team_id), key)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Announcement._meta.db_table} (digest, created_at) VALUES (%s, %s)"
            " ON CONFLICT DO NOTHING",
            [digest, now],
        )
        return bool(cursor.rowcount == 1)


def post(
    team_id: UUID, event: str, people: Iterable[User], routes: Iterable[Route], **content: Any
) -> list[Delivery]:
    """One delivery for each channel, and for each of the people who takes mail."""
    receivers: list[dict[str, Any]] = [
        {"lane": route.id.hex, "channel_id": route.id, "channel_name": route.name}
        for route in routes
    ]
    if settings.MAIL_SERVER and (ids := [user.id for user in people if user.email]):
        willing = User.objects.filter(id__in=ids).exclude(preference__send_email=False)
        receivers += [{"lane": MAIL_LANE, "user": user} for user in willing.order_by("id")]
    deliveries = [Delivery(team_id=team_id, event=event, **to, **content) for to in receivers]
    enqueue(deliveries)
    return deliveries


def read_routes(team_id: UUID) -> list[Route]:
    channels = Channel.objects.filter(team=team_id).order_by("id")
    return [Route(*row) for row in channels.values_list("id", "name", "groups", "events")]


@lru_cache(maxsize=1024)
def routes_at(team_id: UUID, revision: int) -> list[Route]:
    return read_routes(team_id)

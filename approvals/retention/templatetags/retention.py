from datetime import datetime

from django import template
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents.models import Session
from approvals.retention import holdings, periods
from approvals.retention.models import Erasure
from signoff.accounts.models import Team, User
from signoff.formats.durations import DAY, format_duration

register = template.Library()
register.filter("in_words", holdings.in_words)


@register.simple_tag
def deletion_time(session: Session, *, only_soon: bool = False) -> datetime | None:
    fate = periods.fate_of(session)
    if fate is None or (only_soon and fate[0] > timezone.now() + periods.SOON):
        return None
    return fate[0]


@register.simple_tag
def former_members(team: Team) -> QuerySet[User]:
    under_way = Exists(Erasure.objects.filter(team=team, user=OuterRef("id")))
    gone = holdings.people_of(team).exclude(memberships__team=team)
    return gone.annotate(is_being_erased=under_way).order_by("username")


@register.filter
def in_days(seconds: int) -> str:
    days, rest = divmod(seconds, DAY)
    return format_duration(seconds) if rest else f"{days:,} day{'s' * (days > 1)}"

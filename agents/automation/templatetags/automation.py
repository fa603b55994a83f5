from django import template
from django.db.models import Sum

from agents.automation.models import Automation
from signoff.accounts.models import Member

register = template.Library()

MOST_COUNTED = 99


@register.simple_tag
def count_unread(member: Member | None) -> dict[str, str]:
    """By kind, and under "all". What is zero is left out."""
    if not member:
        return {}
    own = Automation.objects.filter(team=member.team_id, owner=member.user_id, unread__gt=0)
    counts = dict(own.values_list("kind").annotate(Sum("unread")))
    counts |= {"all": sum(counts.values())} if counts else {}
    return {key: f"{MOST_COUNTED}+" if n > MOST_COUNTED else str(n) for key, n in counts.items()}

"""What the settings pages need beyond their entries."""

from typing import Any

from django import template

from signoff.accounts.models import Member, Team
from signoff.teamsettings.navigation import navigation_at

register = template.Library()


@register.simple_tag
def people_by_group(team: Team) -> dict[str, list[str]]:
    people: dict[str, list[str]] = {}
    places = Member.groups.through.objects.filter(group__team=team)
    for place in places.select_related("group", "member__user").order_by("member__user__username"):
        people.setdefault(place.group.name, []).append(place.member.user.display_name)
    return people


@register.inclusion_tag("settings/_sidebar.html", takes_context=True)
def settings_sidebar(context: template.Context, route: str) -> dict[Any, Any]:
    """For a page that is in the settings area only for those who can see the rest of it."""
    return context.flatten() | navigation_at(route)


@register.filter
def under(mapping: dict[str, object], name: str) -> object:
    return mapping.get(name)

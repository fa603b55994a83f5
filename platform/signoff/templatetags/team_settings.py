"""What the rows of the settings pages need beyond their entries."""

from django import template

from signoff.accounts.models import Member, Team

register = template.Library()


@register.simple_tag
def people_by_group(team: Team) -> dict[str, list[str]]:
    people: dict[str, list[str]] = {}
    places = Member.groups.through.objects.filter(group__team=team)
    for place in places.select_related("group", "member__user").order_by("member__user__username"):
        people.setdefault(place.group.name, []).append(place.member.user.display_name)
    return people


@register.filter
def under(mapping: dict[str, object], name: str) -> object:
    return mapping.get(name)

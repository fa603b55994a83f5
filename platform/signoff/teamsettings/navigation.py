"""The pages of the settings area."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from signoff.teamfile.layout import Layout
from signoff.teamfile.sections import Section, sections

HEADINGS = ("Agents", "Approvals", "Team")
MEMBERS = Layout("Members", "Who is in the team, their roles, and their groups.", "team")


@dataclass(frozen=True)
class Place:
    key: str
    title: str
    url: str
    layout: Layout


def place_of(section: Section[Any, Any]) -> Place:
    title = section.layout.title or section.key.replace("_", " ").capitalize()
    return Place(section.key, title, reverse("entries", args=[section.key]), section.layout)


def members_place() -> Place:
    return Place("members", MEMBERS.title, reverse("members"), MEMBERS)


def places() -> list[Place]:
    found = [members_place(), *map(place_of, sections().values())]
    return sorted(
        found, key=lambda place: (HEADINGS.index(place.layout.heading), place.layout.order)
    )

"""The pages of the settings area."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from signoff.teamfile.layout import Layout
from signoff.teamfile.sections import Section, sections

HEADINGS = ("Agents", "Approvals", "Automation", "Team", "Records")
# Those that no section makes, by the name of their route.
_PAGES = {
    "members": Layout(
        "Members", "Who is in the team, their roles and groups, and who is invited.", "team"
    ),
    "service_accounts": Layout(
        "Service accounts", "Members that are programs, and their API tokens.", "key"
    ),
    "skills": Layout("Skills", "Instructions that agents load when needed.", "book", "Agents", 5),
    "usage": Layout("Usage", "What models cost, and how long approvals wait.", "chart", "Records"),
    "audit": Layout("Audit trail", "Who did what, with receipts and exports.", "clock", "Records"),
    "deliveries": Layout(
        "Deliveries", "What was sent by email and to channels.", "send", "Records"
    ),
}


@dataclass(frozen=True)
class Place:
    key: str
    title: str
    url: str
    layout: Layout


def place_of(section: Section[Any, Any]) -> Place:
    title = section.layout.title or section.key.replace("_", " ").capitalize()
    return Place(section.key, title, reverse("entries", args=[section.key]), section.layout)


def navigation_at(route: str) -> dict[str, Any]:
    """What the sidebar needs, on a page that is no section's."""
    return {"places": places(), "place": _page(route)}


def places() -> list[Place]:
    found = [*map(_page, _PAGES), *map(place_of, sections().values())]
    return sorted(
        found, key=lambda place: (HEADINGS.index(place.layout.heading), place.layout.order)
    )


def _page(route: str) -> Place:
    return Place(route, _PAGES[route].title, reverse(route), _PAGES[route])

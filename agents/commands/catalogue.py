"""All that one person can run with a slash."""

from dataclasses import dataclass
from typing import Literal

from agents.commands.parsing import SKILL_PREFIX
from agents.commands.registry import commands
from agents.skills.access import usable_skills
from signoff.accounts.models import Member


@dataclass(frozen=True, slots=True)
class Offer:
    # What to type after the slash.
    name: str
    kind: Literal["command", "skill"]
    summary: str
    arguments: str = ""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.arguments}".strip()


def offers_for(member: Member, *, on_start_page: bool = False) -> list[Offer]:
    """Commands, and then skills. A skill whose name a command has is offered with its prefix."""
    taken = commands()
    offers = [
        Offer(command.name, "command", command.summary, command.arguments)
        for command in taken.values()
        if command.on_start_page or not on_start_page
    ]
    skills = usable_skills(member.team_id, member.user_id).values_list("name", "description")
    return offers + [
        Offer(SKILL_PREFIX + name if name in taken else name, "skill", description)
        for name, description in sorted(skills)
    ]

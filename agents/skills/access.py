"""Who sees, uses and changes which skills. A personal one is hidden from admins too."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.access import find
from agents.skills.models import Skill
from signoff.accounts.models import Member


def visible_skills(team_id: UUID, user_id: UUID) -> QuerySet[Skill]:
    """Each has ``overridden``: it is personal, and the team has a skill of its name."""
    teams = Skill.objects.filter(team=team_id, owner=None, name=OuterRef("name"))
    skills = Skill.objects.filter(Q(owner=None) | Q(owner=user_id), team=team_id)
    overridden = Exists(teams.exclude(id=OuterRef("id")))
    return skills.defer("body").annotate(overridden=overridden)  # type: ignore[no-redef]


def usable_skills(team_id: UUID, user_id: UUID) -> QuerySet[Skill]:
    return visible_skills(team_id, user_id).filter(Q(overridden=False))


def skills_of(member: Member) -> QuerySet[Skill]:
    return visible_skills(member.team_id, member.user_id)


def access_skill(member: Member, skill_id: str | UUID) -> Skill:
    return find(skills_of(member), skill_id, "skill")


def may_change(member: Member, *, shared: bool) -> bool:
    return member.may_act and (member.is_admin or not shared)

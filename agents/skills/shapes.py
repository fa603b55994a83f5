"""Skills as programs see them."""

from typing_extensions import TypedDict

from agents.skills.models import Skill


class SkillData(TypedDict):
    id: str
    name: str
    description: str
    shared: bool
    """Whether it is the team's."""
    overridden: bool
    """It is personal, and the team's skill of the same name is used in its place."""
    warnings: list[str]
    version: str
    updated_at: str


class SkillFileData(TypedDict):
    path: str
    size: int


class WholeSkillData(SkillData):
    text: str
    files: list[SkillFileData]


def show_skill(skill: Skill) -> SkillData:
    return SkillData(
        id=str(skill.id),
        name=skill.name,
        description=skill.description,
        shared=skill.shared,
        overridden=skill.overridden,
        warnings=skill.warnings,
        version=skill.version,
        updated_at=skill.updated_at.isoformat(),
    )

"""Folders of instructions that an agent loads when it needs them. See docs/skills.md."""

from pathlib import Path
from uuid import UUID


def mounts(team_id: UUID, user_id: UUID) -> dict[str, Path]:
    """The folder of each skill that this user has, by name. It reads the database and the disk."""
    from agents.skills import access, copies  # Django imports an app before it can import models.

    return copies.folders_of(access.usable_skills(team_id, user_id))

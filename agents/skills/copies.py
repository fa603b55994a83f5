"""Skills as folders on disk, for the sandbox. The database has the originals."""

import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path
from uuid import UUID

from django.conf import settings

from agents.skills.access import usable_skills
from agents.skills.bundles import files_of, version_of
from agents.skills.models import Skill


def folders_for(team_id: UUID, user_id: UUID) -> dict[str, Path]:
    """The folder of each skill that this user has, by name. It reads the database and the disk."""
    folders = {skill.name: _folder_of(skill) for skill in usable_skills(team_id, user_id)}
    return {name: folder for name, folder in sorted(folders.items()) if folder}


def discard(skill_id: UUID, *, keep: Collection[str] = ()) -> None:
    """Remove a skill's copies, but for the versions in ``keep``."""
    home = _home_of(skill_id)
    for folder in home.glob("[!.]*") if keep else [home]:
        if folder.name not in keep:
            shutil.rmtree(folder, ignore_errors=True)


def _home_of(skill_id: UUID) -> Path:
    return Path(settings.DATA_DIR, "skills", str(skill_id))


def _folder_of(skill: Skill) -> Path | None:
    home = _home_of(skill.id)
    if (home / skill.version).is_dir():
        return home / skill.version
    # The skill may have been changed or deleted since its row was read.
    if not (files := files_of(skill)):
        return None
    folder = home / version_of(files)
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=home) as scratch:
        for path, file in files.items():
            target = Path(scratch, "skill", path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.content)
            target.chmod(0o755 if file.executable else 0o644)
        try:
            Path(scratch, "skill").rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process was quicker.
                raise
    return folder

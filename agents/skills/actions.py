"""Adding, changing and deleting skills. Where there is no ``actor``, it is the operator."""

from collections.abc import Mapping
from functools import partial
from hashlib import sha256

from django.conf import settings
from django.db import transaction

from agents.skills import copies
from agents.skills.access import may_change
from agents.skills.bundles import Bundle, File, bundle_of, files_of, version_of
from agents.skills.models import MANIFEST, Skill, SkillFile
from signoff.accounts.models import Member, Team, User
from signoff.accounts.teams import lock_team
from signoff.audit.summaries import Wording
from signoff.audit.trail import record
from signoff.errors import Conflict, Forbidden, NotFound

WORDINGS = {
    "skill.created": Wording("{who} added the team's skill {name}"),
    "skill.updated": Wording("{who} changed the team's skill {name}"),
    "skill.removed": Wording("{who} deleted the team's skill {name}"),
}


def add_skill(member: Member, bundle: Bundle, *, shared: bool, replace: bool) -> tuple[Skill, bool]:
    require_may_change(member, shared=shared)
    owner = None if shared else member.user
    return store_skill(member.team, owner, bundle, replace=replace, actor=member.user)


@transaction.atomic
def edit_skill(member: Member, skill: Skill, text: str, version: str | None) -> None:
    """Replace its SKILL.md and keep its other files. Another name in it renames the skill."""
    require_may_change(member, shared=skill.shared)
    skill = _claim(skill)
    bundle = bundle_of(files_of(skill) | {MANIFEST: File(text.encode())})
    if version not in (None, skill.version):
        raise Conflict("stale", "Someone has changed this skill since you opened it.")
    namesakes = Skill.objects.filter(team=skill.team, owner=skill.owner, name=bundle.manifest.name)
    if namesakes.exclude(id=skill.id).exists():
        raise _taken(bundle, "Choose another name.")
    _write(skill, bundle, member.user)


def delete_skill(member: Member, skill: Skill) -> None:
    require_may_change(member, shared=skill.shared)
    remove_skill(skill, actor=member.user)


def require_may_change(member: Member, *, shared: bool) -> None:
    if not member.may_act:
        raise Forbidden("read_only", "Auditors can read skills, but cannot change them.")
    if not may_change(member, shared=shared):
        raise Forbidden("admins_only", "Only an admin can change the team's skills.")


@transaction.atomic
def store_skill(
    team: Team, owner: User | None, bundle: Bundle, *, replace: bool, actor: User | None = None
) -> tuple[Skill, bool]:
    """Also says whether the skill is new."""
    lock_team(team)
    shelf = Skill.objects.filter(team=team, owner=owner)
    present = shelf.filter(name=bundle.manifest.name).first()
    if present and not replace:
        raise _taken(bundle, "Replace it, or choose another name.")
    if not present and shelf.count() >= (limit := settings.LIMITS.skills):
        detail = f"A team and each of its members may have {limit:,} skills (SIGNOFF_LIMIT_SKILLS)."
        raise Conflict("too_many_skills", f"{detail} Delete one first.")
    skill = present or Skill(team=team, owner=owner)
    _write(skill, bundle, actor)
    return skill, present is None


@transaction.atomic
def remove_skill(skill: Skill, *, actor: User | None = None) -> None:
    skill = _claim(skill)
    skill_id, content = skill.id, {"name": skill.name, "version": skill.version}
    skill.delete()
    transaction.on_commit(partial(copies.discard, skill_id))
    if skill.shared:
        record(skill.team_id, "skill.removed", content, actor=actor, subject=skill_id)


def _claim(skill: Skill) -> Skill:
    lock_team(skill.team)
    if current := Skill.objects.filter(id=skill.id).first():
        return current
    raise NotFound("skill")


def _write(skill: Skill, bundle: Bundle, actor: User | None) -> None:
    manifest, previous, version = bundle.manifest, skill.version, version_of(bundle.files)
    if version == previous:
        return
    skill.name, skill.description, skill.body = manifest.name, manifest.description, manifest.body
    skill.warnings, skill.version = manifest.warnings, version
    skill.save()
    skill.files.all().delete()
    SkillFile.objects.bulk_create(
        SkillFile(skill=skill, path=path, size=len(file.content), **file._asdict())
        for path, file in bundle.files.items()
    )
    # A command that is running may still have the previous version.
    transaction.on_commit(partial(copies.discard, skill.id, keep=(previous, version)))
    if skill.shared:
        type = "skill.updated" if previous else "skill.created"
        content = {"name": skill.name, "version": version, "text": manifest.text}
        files = {"files": _hashes(bundle.files)}
        record(skill.team_id, type, content | files, actor=actor, subject=skill.id)


def _hashes(files: Mapping[str, File]) -> dict[str, str]:
    return {path: sha256(file.content).hexdigest() for path, file in files.items()}


def _taken(bundle: Bundle, advice: str) -> Conflict:
    detail = f"There is already a skill named {bundle.manifest.name}. {advice}"
    return Conflict("name_taken", detail)

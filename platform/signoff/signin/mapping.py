"""Bringing a person's teams, roles and groups in line with their groups at the provider."""

import logging
from collections.abc import Collection
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from signoff.accounts import roster
from signoff.accounts.members import record_membership, standing_of
from signoff.accounts.models import Group, Member, Role, Team, User
from signoff.accounts.teams import is_last_admin, lock_team
from signoff.audit.summaries import BY_PROVIDER
from signoff.audit.trail import record
from signoff.signin.config import EVERYONE, ROLES, MappingEntry
from signoff.signin.models import MappedStanding

logger = logging.getLogger(__name__)


class Standing(NamedTuple):
    role: str
    groups: frozenset[str]


def standings_for(provider_groups: Collection[str]) -> dict[str, Standing]:
    """By the name of each team that the mapping admits them to. It founds none."""
    by_team: dict[str, list[MappingEntry]] = {}
    for entry in settings.OIDC.mapping if settings.OIDC else ():
        if entry.members_of == EVERYONE or entry.members_of in provider_groups:
            by_team.setdefault(entry.team, []).append(entry)
    known = set(Team.objects.filter(name__in=by_team).values_list("name", flat=True))
    for missing in by_team.keys() - known:
        logger.warning("SIGNOFF_OIDC_MAPPING names the team %s, which does not exist.", missing)
    return {
        team: Standing(
            min((entry.role for entry in by_team[team]), key=ROLES.index),
            frozenset(group for entry in by_team[team] for group in entry.groups),
        )
        for team in known
    }


def apply_standings(user: User, standings: dict[str, Standing]) -> None:
    mapped = MappedStanding.objects.filter(member__user=user).values("member__team")
    for team in Team.objects.filter(Q(name__in=standings) | Q(id__in=mapped)).order_by("id"):
        # A transaction for each, since one that held two teams' audit heads could deadlock.
        with transaction.atomic():
            if User.objects.select_for_update(no_key=True).get(id=user.id).is_active:
                _apply(user, lock_team(team), standings.get(team.name))


def _apply(user: User, team: Team, wanted: Standing | None) -> None:
    groups = set(team.group_set.filter(name__in=wanted.groups)) if wanted else set()
    if member := team.member_set.filter(user=user).first():
        _adjust(member, wanted.role if wanted else "", groups)
    elif wanted:
        member = Member.objects.create(team=team, user=user, role=wanted.role)
        member.groups.set(groups)
        mapped = MappedStanding.objects.create(
            member=member, role=wanted.role, gave_membership=True
        )
        mapped.groups.set(groups)
        record_membership(member, None, standing_of(member), None, **BY_PROVIDER)


def _adjust(member: Member, mapped_role: str, mapped_groups: set[Group]) -> None:
    """Without a role, the mapping no longer admits them."""
    mapped, _ = MappedStanding.objects.get_or_create(member=member)
    if mapped.role != member.role:
        mapped.role_by_hand = member.role
    role = _role_due(mapped, mapped_role)
    kept = role != Role.ADMIN and is_last_admin(member)
    if not (role or kept):
        roster.dismiss(member, None, **BY_PROVIDER)
        return
    held = set(member.groups.all())
    by_hand = held - set(mapped.groups.all())
    role, groups = member.role if kept else role, by_hand | mapped_groups
    if (role, groups) != (member.role, held):
        names = [group.name for group in groups]
        roster.set_standing(member, None, role=role, groups=names, **BY_PROVIDER)
    if kept and not mapped.kept_as_last_admin:
        content = {"username": member.user.username, **BY_PROVIDER}
        record(member.team_id, "member.kept", content, subject=member.user_id)
    if not (mapped_role or kept):
        mapped.delete()
        return
    mapped.role, mapped.kept_as_last_admin = role, kept
    mapped.save()
    mapped.groups.set(mapped_groups - by_hand)


def _role_due(mapped: MappedStanding, mapped_role: str) -> str:
    """Nothing, if they are to leave the team."""
    if mapped_role == Role.ADMIN or (mapped.gave_membership and not mapped_role):
        return mapped_role
    return mapped.role_by_hand or mapped_role

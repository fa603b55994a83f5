from dataclasses import replace

import pytest

from signoff.accounts import roster
from signoff.accounts.members import add_member, standing_of
from signoff.accounts.models import Group, Team, User
from signoff.signin.config import MappingEntry
from signoff.signin.doctor import check_sign_in
from signoff.signin.mapping import apply_standings, standings_for
from tests.audit.reading import Tail


@pytest.fixture
def sync(provider):
    """What a sign-in with these groups leaves: by team, the role and then the groups."""

    def run(username, *groups):
        user, _ = User.objects.get_or_create(username=username)
        apply_standings(user, standings_for(groups))
        standings = {member.team.name: standing_of(member) for member in user.memberships.all()}
        return {team: [held["role"], *held["groups"]] for team, held in standings.items()}

    return run


@pytest.mark.both_databases
def test_teams_roles_and_groups_come_and_go(sync, cast):
    tail = Tail(cast.team)
    assert sync("kim", "money", "abroad") == {"acme": ["member", "finance"], "globex": ["member"]}
    assert sync("kim", "staff", "audit") == {"acme": ["auditor"]}
    assert sync("kim", "audit", "leads") == {"acme": ["admin"]}
    revision = Team.objects.get(id=cast.team.id).revision
    sync("kim", "leads")
    assert Team.objects.get(id=cast.team.id).revision == revision
    assert sync("kim", "Staff") == {}
    assert [line.removeprefix("The identity provider ") for line in tail.summaries()] == [
        "added kim as member, in finance",
        "changed kim's role to auditor and groups to none",
        "changed kim's role to admin",
        "removed kim from the team",
    ]


def test_what_was_given_by_hand_stays(sync, cast):
    add_member("auditor", "acme", groups=["finance"])
    assert sync("auditor", "money") == {"acme": ["auditor", "finance"]}
    assert sync("auditor", "leads") == {"acme": ["admin", "finance"]}
    assert sync("auditor") == {"acme": ["auditor", "finance"]}

    sync("kim", "money")
    Group.objects.create(team=cast.team, name="legal")
    roster.change_member(cast.admin, "kim", None, role="admin", groups=["finance", "legal"])
    assert sync("kim", "staff") == sync("kim", "staff") == {"acme": ["admin", "legal"]}
    assert sync("kim") == {}  # The membership itself was never given by hand.


def test_the_last_admin_stays_until_there_is_another(sync, cast):
    sync("kim", "leads", "money")
    roster.change_member(cast.admin, "admin", None, role="member")
    tail = Tail(cast.team)
    assert sync("kim", "staff") == sync("kim") == {"acme": ["admin"]}
    assert [entry["type"] for entry in tail.new()] == ["member.updated", "member.kept"]
    assert any("kim in acme was kept" in finding.text for finding in check_sign_in())
    add_member("admin", "acme", role="admin")
    assert sync("kim") == {}


def test_a_mapping_can_admit_everyone_and_founds_no_team(sync, settings):
    entries = MappingEntry("*", "acme", groups=("typo",)), MappingEntry("*", "amce")
    settings.OIDC = replace(settings.OIDC, mapping=entries)
    assert sync("kim") == {"acme": ["member"]}

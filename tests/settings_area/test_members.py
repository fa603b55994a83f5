"""Who is in a team, through the API and the pages."""

import pytest

from signoff.accounts import roster
from signoff.accounts.links import create_password_link
from signoff.accounts.members import add_member, standing_of
from signoff.accounts.models import Member, OneTimeLink, User
from signoff.audit.models import Entry
from signoff.errors import Forbidden
from tests.settings_area.forms import Form
from tests.web.reading import count_queries, read

ROOT = "/api/v1/members"


@pytest.fixture
def admin(cast, api):
    add_member("teammate", "acme", groups=["finance"])
    add_member("outsider", "globex", groups=["legal"])
    return api(cast.admin)


def test_a_person_is_changed_and_removed_on_the_record(admin, client, api):
    member = add_member("grace", "acme", groups=["finance"])
    added, link, grace = (
        admin.get(f"{ROOT}/Grace").json(),
        create_password_link(member.user),
        api(member),
    )
    assert (added["username"], added["role"], added["groups"]) == ("grace", "member", ["finance"])
    assert client.get(link).status_code == 200

    changed = admin.patch(f"{ROOT}/grace", {"role": "auditor"}).json()
    assert (changed["role"], changed["groups"]) == ("auditor", ["finance"])
    late = admin.patch(f"{ROOT}/grace", {"groups": []}, headers={"If-Match": added["version"]})
    assert late.status_code == 412
    assert admin.patch(f"{ROOT}/grace", {"role": "admin", "groups": ["legal"]}).status_code == 400
    assert admin.get(f"{ROOT}/grace").json() == changed

    assert admin.delete(f"{ROOT}/grace").status_code == 204
    assert grace.get(ROOT).status_code == 401
    assert client.get(link).status_code == 410
    recorded = Entry.objects.filter(actor_name="admin", type__startswith="member.").order_by("seq")
    assert [each.type for each in recorded] == ["member.updated", "member.removed"]


def test_an_admin_cannot_find_enrol_or_change_an_account(admin, cast):
    shared = add_member("teammate", "globex", groups=["legal"])
    before = list(User.objects.order_by("id").values())

    assert admin.post(ROOT, {"username": "outsider"}).status_code == 405
    assert admin.get(f"{ROOT}/outsider").json() == admin.get(f"{ROOT}/nobody").json()
    assert admin.patch(f"{ROOT}/teammate", {"email": "a@acme.test"}).status_code == 400
    assert admin.patch(f"{ROOT}/teammate", {"role": "auditor", "groups": []}).status_code == 200
    assert admin.delete(f"{ROOT}/teammate").status_code == 204

    assert list(User.objects.order_by("id").values()) == before
    assert standing_of(Member.objects.get(id=shared.id)) == {"role": "member", "groups": ["legal"]}
    assert not OneTimeLink.objects.exists()


@pytest.mark.both_databases
def test_a_team_keeps_an_admin(admin, cast):
    assert admin.patch(f"{ROOT}/admin", {"role": "member"}).json()["code"] == "last_admin"
    assert admin.delete(f"{ROOT}/admin").json()["code"] == "last_admin"

    second = add_member("owner", "acme", role="admin")
    User.objects.filter(username="owner").update(is_active=False)
    assert admin.delete(f"{ROOT}/admin").json()["code"] == "last_admin"
    User.objects.filter(username="owner").update(is_active=True)

    # Each was an admin when their request began.
    roster.change_member(cast.admin, "owner", None, role="member")
    with pytest.raises(Forbidden):
        roster.change_member(second, "admin", None, role="member")


def test_the_pages_list_and_change_a_person(admin, cast, signed_in):
    browser = signed_in(cast.admin)
    few = count_queries(browser, "/settings/members"), count_queries(browser, "/settings/groups")
    add_member("grace", "acme", role="auditor", groups=["finance"])
    assert "grace Auditor In finance No password yet" in read(browser, "/settings/members").text
    assert "finance grace, teammate" in read(browser, "/settings/groups").text
    assert few == tuple(count_queries(browser, f"/settings/{key}") for key in ("members", "groups"))

    form = Form(browser, "/settings/members/edit?name=grace")
    admin.patch(f"{ROOT}/grace", {"groups": []})
    again = form.refused({"role": "member"}, 412)
    assert "the groups are: none" in again.text
    assert again.post().status_code == 302
    assert admin.get(f"{ROOT}/grace").json()["role"] == "member"

    own = Form(browser, "/settings/members/edit?name=admin")
    assert "only admin" in own.refused({"role": "member"}, 409).text

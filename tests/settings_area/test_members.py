"""Who is in a team, through the API and the pages."""

import pytest

from signoff.accounts import roster
from signoff.accounts.members import add_member
from signoff.accounts.models import Member, OneTimeLink, User
from signoff.audit.models import Entry
from signoff.errors import Forbidden
from tests.settings_area.forms import Form
from tests.web.reading import Html, count_queries, read

ROOT = "/api/v1/members"


@pytest.fixture
def admin(cast, api):
    add_member("teammate", "acme", groups=["finance"])
    add_member("outsider", "globex", groups=["legal"])
    return api(cast.admin)


def test_a_person_is_added_changed_and_removed_on_the_record(admin, client, api):
    added = admin.post(ROOT, {"username": " Grace ", "groups": ["finance"]}).json()
    assert (added["username"], added["role"], added["groups"]) == ("grace", "member", ["finance"])
    assert client.get(added["password_link"]).status_code == 200
    assert admin.post(ROOT, {"username": "grace"}).status_code == 409
    grace = api(Member.objects.get(user__username="grace"))

    changed = admin.patch(f"{ROOT}/grace", {"role": "auditor"}).json()
    assert (changed["role"], changed["groups"]) == ("auditor", ["finance"])
    late = admin.patch(f"{ROOT}/grace", {"groups": []}, headers={"If-Match": added["version"]})
    assert late.status_code == 412
    assert admin.patch(f"{ROOT}/grace", {"role": "admin", "groups": ["legal"]}).status_code == 400
    assert admin.get(f"{ROOT}/grace").json() == changed

    assert admin.delete(f"{ROOT}/grace").status_code == 204
    assert grace.get(ROOT).status_code == 401
    assert client.get(added["password_link"]).status_code == 410
    recorded = Entry.objects.filter(actor_name="admin", type__startswith="member.").order_by("seq")
    assert [each.type for each in recorded] == ["member.added", "member.updated", "member.removed"]


def test_an_admin_gets_no_link_for_a_user_who_exists(admin, cast, signed_in):
    before = list(User.objects.order_by("id").values())
    assert admin.post(ROOT, {"username": "OUTSIDER"}).json()["password_link"] is None
    admin.delete(f"{ROOT}/teammate")
    assert list(User.objects.order_by("id").values()) == before

    page = Form(signed_in(cast.admin), "/settings/members/new").post({"username": "teammate"})
    assert "This account existed already" in page.text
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


def test_the_pages_add_and_change_a_person(admin, cast, signed_in, client):
    browser = signed_in(cast.admin)
    few = count_queries(browser, "/settings/members"), count_queries(browser, "/settings/groups")
    form = Form(browser, "/settings/members/new")
    again = form.refused({"username": "a b", "role": "auditor", "groups": ["finance"]})
    assert (again.invalid, again.values["role"]) == ({"username"}, ["auditor"])
    page = again.post({"username": "grace"})
    [link] = [value for value in Html(page.text).values("value") if "token=" in value]
    assert client.get(link).status_code == 200
    assert "no-store" in page["Cache-Control"]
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

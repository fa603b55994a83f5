"""Joining a team by a link."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from signoff.accounts import invitations
from signoff.accounts.members import add_member, standing_of
from signoff.accounts.models import Invitation, Member, User
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from tests.platform_.test_accounts import PASSWORD, post_at_once
from tests.settings_area.forms import Form
from tests.web.reading import Html, read, refusal

ROOT = "/api/v1/invitations"
GRACE = {"username": " Grace ", "password": PASSWORD}


@pytest.fixture
def admin(cast, api):
    add_member("teammate", "acme", groups=["finance"])
    add_member("outsider", "globex", groups=["legal"])
    return api(cast.admin)


def trail(team):
    entries = Entry.objects.filter(team_id=team.id).order_by("seq")
    return [summarise(show_entry(entry)) for entry in entries]


def test_a_new_person_joins_once_and_the_trail_says_who_invited_them(admin, cast, client):
    made = admin.post(ROOT, {"role": "auditor", "groups": ["finance"], "note": "Grace"}).json()
    link = made.pop("link")
    assert admin.get(ROOT).json()["results"] == [made]
    stored = repr([list(table.objects.values()) for table in (Invitation, Entry)])
    assert link.partition("token=")[2] not in stored

    assert client.head(link).status_code == 200
    assert "admin invites you to this team, as an auditor in finance." in read(client, link).text
    for mistake, message in [
        ({"username": "OUTSIDER"}, "is taken"),
        ({"username": "a b"}, "cannot be a username"),
        ({"password": "short"}, "too short"),
    ]:
        assert message in client.post(link, GRACE | mistake).text
    assert client.post(link, GRACE | {"name": "Grace H", "time_zone": "Asia/Tokyo"}).url == "/"

    me = client.get("/api/v1/me").json()
    assert (me["username"], me["name"], me["time_zone"]) == ("grace", "Grace H", "Asia/Tokyo")
    assert (me["team"], me["role"], me["groups"]) == ("acme", "auditor", ["finance"])
    assert User.objects.get(username="grace").check_password(PASSWORD)
    assert Client().post(link, GRACE | {"username": "eve"}).status_code == 410
    assert admin.get(ROOT).json()["results"] == []
    assert trail(cast.team)[-3:] == [
        "admin made an invitation to join as auditor: Grace",
        "grace accepted admin's invitation as auditor, in finance",
        "grace signed in",
    ]


def test_someone_with_an_account_joins_only_by_accepting(admin, cast, signed_in, api):
    link = admin.post(ROOT, {"role": "admin", "uses": 2}).json()["link"]
    token = {"token": link.partition("token=")[2]}
    outsider, owner = signed_in(cast.outsider), signed_in(cast.owner)
    assert "Join as outsider" in read(outsider, link).text
    assert outsider.post(link, GRACE).status_code == 200  # From a tab opened before signing in.
    forged = signed_in(cast.outsider, enforce_csrf_checks=True)
    assert forged.post(link, {"accept": ""}).status_code == 403
    assert cast.outsider.user.memberships.count() == 1

    assert "in this team already" in read(owner, link).text
    assert refusal(owner.post(link, {"accept": ""})) == (409, "You are in acme already.")
    assert standing_of(Member.objects.get(id=cast.owner.id))["role"] == "member"

    assert outsider.post(link, {"accept": ""}).url == "/"
    assert outsider.get("/api/v1/me").json()["team"] == "acme"
    assert api(None).post(f"{ROOT}/accept", token).status_code == 401
    second = api(add_member("hedy", "globex"))
    assert second.post(f"{ROOT}/accept", token).json()["team"] == "acme"
    assert second.post(f"{ROOT}/accept", token).json()["code"] == "invitation_spent"


def test_someone_who_is_in_no_team_can_come_back(admin, cast, signed_in):
    owner = signed_in(cast.owner)
    admin.delete("/api/v1/members/owner")
    assert "Ask an admin for an invitation" in refusal(owner.get("/"))[1]
    assert owner.post(admin.post(ROOT, {}).json()["link"], {"accept": ""}).url == "/"


@pytest.mark.both_databases
def test_people_who_race_get_no_more_uses_than_there_are(admin):
    link = admin.post(ROOT, {"uses": 2}).json()["link"]
    requests = [(link, GRACE | {"username": f"racer{n}"}) for n in range(6)]
    assert post_at_once(requests) == [302] * 2 + [410] * 4
    assert User.objects.filter(username__startswith="racer").count() == 2


def test_what_makes_a_link_void(admin, cast, api, client):
    def demote_for_a_while(made):
        for role in ("member", "admin"):
            admin.patch("/api/v1/members/owner", {"role": role})

    def demote_by_command(made):
        for role in ("auditor", "admin"):
            add_member("owner", "acme", role=role)

    for end in [
        lambda made: admin.delete(f"{ROOT}/{made['id']}"),
        lambda made: Invitation.objects.update(expires_at=timezone.now()),
        demote_for_a_while,
        demote_by_command,
        lambda made: admin.delete("/api/v1/members/owner"),
        lambda made: User.objects.filter(username="owner").update(is_active=False),
    ]:
        made = api(add_member("owner", "acme", role="admin")).post(ROOT, {}).json()
        assert api(cast.outsider).delete(f"{ROOT}/{made['id']}").status_code == 404
        assert api(cast.outsider).get(ROOT).json()["results"] == []
        assert client.get(made["link"]).status_code == 200
        end(made)
        assert client.post(made["link"], GRACE).status_code == 410
        assert admin.get(ROOT).json()["results"] == []
    for query in ("", "?token=%00", "?token=wrong"):
        assert client.get(f"/accounts/invitation{query}").status_code == 410


def test_terms_have_bounds(admin, client, monkeypatch):
    for field, value in [
        ("uses", 0),
        ("uses", 101),
        ("expires_after", "31d"),
        ("expires_after", "soon"),
        ("note", "x" * 101),
        ("groups", ["legal"]),
        ("role", "operator"),
    ]:
        refused = admin.post(ROOT, {field: value})
        assert (refused.status_code, refused.json()["field"]) == (400, field)
    assert admin.post(f"{ROOT}?dry_run=true", {}).json()["link"] is None
    assert not Invitation.objects.exists()

    link = admin.post(ROOT, {}).json()["link"]
    made = Invitation.objects.get()
    assert (made.uses_left, made.role) == (1, "member")
    assert abs(made.expires_at - made.created_at - timedelta(days=7)) < timedelta(minutes=1)
    monkeypatch.setattr(invitations, "MOST_OPEN", 1)
    assert admin.post(ROOT, {}).json()["code"] == "too_many_invitations"
    guesses = [client.post(link, GRACE | {"username": "owner"}).status_code for _ in range(21)]
    assert guesses == [200] * 20 + [429]


def test_the_pages_make_list_and_revoke_one(admin, cast, signed_in, client):
    browser = signed_in(cast.admin)
    typed = {"note": "<b>Grace", "uses": "two", "expires_after": "1 day", "groups": ["finance"]}
    again = Form(browser, "/settings/members/invite").refused(typed)
    assert again.invalid == {"uses"}
    page = again.post({"uses": "2"})
    [link] = [value for value in Html(page.text).values("value") if "token=" in value]
    assert "no-store" in page["Cache-Control"]
    listed = read(signed_in(cast.auditor), "/settings/members").text
    assert "<b>Grace Member From admin into finance 2 uses left" in listed

    browser.post("/settings/members/revoke", {"invitation": Invitation.objects.get().id})
    assert client.get(link).status_code == 410
    assert trail(cast.team)[-1] == "admin revoked an invitation to join as member: <b>Grace"

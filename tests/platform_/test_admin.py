"""The operator's admin: who gets in, what it shows, and that it takes no short cuts."""

import pytest
from django.test import RequestFactory

from agents.models import Session, Turn
from approvals.models import Request
from approvals.notifications.models import Delivery
from signoff.accounts.members import add_member, standing_of
from signoff.accounts.models import Group, Member, Team, User
from signoff.admin import urls
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from tests.scripted import call
from tests.web.reading import Html, count_queries, read

PRIVATE = "a private matter"
REGISTRY = urls.site._registry
ACCOUNTS = {User, Team, Member}


def address(model, *rest):
    return "/".join(["/admin", model._meta.app_label, model._meta.model_name, *map(str, rest), ""])


def trail(team, count):
    entries = Entry.objects.filter(team_id=team.id).order_by("-seq")[:count]
    return [summarise(show_entry(entry)) for entry in reversed(entries)]


@pytest.fixture
def operator(cast, signed_in):
    return signed_in(add_member("root", "site", operator=True))


@pytest.fixture
def waiting(world, server):
    """A turn that waits for approval, with something private wherever that can be."""
    server.script(call("refund", {"amount": 5, "to": PRIVATE}))
    chat = world.chat(title=PRIVATE)
    chat.send(PRIVATE)
    chat.waiting()
    Delivery.objects.create(
        team=world.cast.team,
        event="test",
        user=world.cast.owner.user,
        subject=PRIVATE,
        text=PRIVATE,
        due_at=None,
    )
    return Turn.objects.get()


def test_only_operators_get_in_and_only_by_the_sites_own_sign_in(operator, cast, signed_in, api):
    User.objects.filter(username="admin").update(is_staff=True)
    nobody, staff = signed_in(None), signed_in(cast.admin)
    token = api(Member.objects.get(user__username="root"))
    for path in ["/admin/", "/admin/search/", "/admin/no-such-page", *map(address, REGISTRY)]:
        for stranger in (nobody, token):
            assert stranger.get(path).url == f"/accounts/login?next={path}"
        assert staff.get(path).status_code == 403
    assert nobody.get("/admin/login/", follow=True).request["PATH_INFO"] == "/accounts/login"
    assert operator.post("/admin/password_change/").url == "/accounts/password"
    assert "/admin/" in read(operator, "/inbox").values("href")
    assert "/admin/" not in read(staff, "/inbox").values("href")

    assert "unsafe-eval" in operator.get("/admin", follow=True)["Content-Security-Policy"]
    for path in ("/inbox", "/administer"):
        assert "unsafe" not in operator.get(path)["Content-Security-Policy"]
    assert urls.site.check(None) == []


def test_nothing_but_accounts_can_be_added_changed_or_deleted(waiting, operator, world):
    request = RequestFactory().get("/admin/")
    request.user = User.objects.get(username="root")
    world.kernel.crash()
    actions = {name for each in REGISTRY.values() for name in each.get_actions(request)}
    assert actions == {"password_link", "turn_off_second_factor", "cancel"}
    assert not [each for each in REGISTRY.values() if each.inlines or each.list_editable]
    deletable = {model for model in ACCOUNTS if REGISTRY[model].has_delete_permission(request)}
    assert deletable == {Member, User}

    for model in REGISTRY.keys() - ACCOUNTS:
        admin, before = REGISTRY[model], list(model.objects.values())
        row_id = before[0]["id"]
        for verb in ("add", "change", "delete"):
            assert not getattr(admin, f"has_{verb}_permission")(request)
        assert [str(url.pattern) for url in admin.urls] == [""]
        for path in (
            address(model, "add"),
            *(address(model, row_id, verb) for verb in ("change", "delete")),
        ):
            assert operator.post(path, {"post": "yes"}).status_code == 404
        chosen = {"action": "delete_selected", "_selected_action": row_id, "post": "yes"}
        operator.post(address(model), chosen)
        assert list(model.objects.values()) == before


def test_the_lists_show_state_and_let_nobody_read_or_guess_at_content(waiting, operator, world):
    world.kernel.crash()
    error = {"code": "bad_request", "message": PRIVATE}
    Turn.objects.update(output=PRIVATE, error=error)
    for model in REGISTRY:
        page = operator.get(address(model)).text
        assert "acme" in page
        assert PRIVATE not in page
        last_of_each_filter = {
            href.partition("=")[0]: href for href in Html(page).values("href") if href[:1] == "?"
        }
        for href in last_of_each_filter.values():
            assert operator.get(address(model) + href).status_code == 200, href
        assert operator.get(address(model), {"q": "private"}).context["cl"].result_count == 0
    assert (
        "acme owner Waiting - bad_request"
        in read(operator, f"{address(Turn)}?status__exact=waiting&q={waiting.id}").text
    )
    assert "owner Approval refund Pending" in read(operator, address(Request)).text
    for model, lookup in [
        (Turn, "output__contains"),
        (Turn, "session__title__startswith"),
        (Request, "asked_for__contains"),
        (Delivery, "text__contains"),
        (User, "password__startswith"),
    ]:
        assert operator.get(address(model), {lookup: "a"}).status_code == 400

    few = [count_queries(operator, address(model)) for model in REGISTRY]
    world.chat().send()
    add_member("grace", "initech", groups=["ops"])
    assert [count_queries(operator, address(model)) for model in REGISTRY] == few
    Turn.objects.update(output="", error=None)


def test_cancelling_a_turn_is_the_kernels_cancel(waiting, operator, cast):
    for _ in range(2):
        operator.post(address(Turn), {"action": "cancel", "_selected_action": waiting.id})
    assert (Turn.objects.get().outcome, Request.objects.get().status) == ("cancelled", "cancelled")
    assert Session.objects.get().events.filter(type="turn.ended").count() == 1
    assert trail(cast.team, 9).count("root, an operator, cancelled a turn of owner's") == 1


@pytest.mark.both_databases
def test_teams_and_memberships_change_by_the_same_rules_and_on_the_record(operator, cast):
    def post(path, **form):
        return Html(operator.post(path, form, follow=True).text).text

    assert "cannot name a team" in post(address(Team, "add"), name="../x", admin="grace")
    assert "already exists" in post(address(Team, "add"), name=" acme ", admin="grace")
    post(address(Team, "add"), name="initech", admin="Grace")
    grace = Member.objects.get(team__name="initech", user__username="grace", role="admin")
    assert trail(grace.team, 2) == ["root created the team initech", "root added grace as admin"]
    assert "initech" in read(operator, address(Team, grace.team_id, "change")).text

    assert "only admin" in post(address(Member, grace.id, "change"), role="member")
    assert "only admin" in post(address(Member, grace.id, "delete"), post="yes")
    again = post(address(Member, "add"), username="grace", team=grace.team_id, role="member")
    assert "is in initech already" in again
    assert Member.objects.get(id=grace.id).is_admin

    post(address(Member, "add"), username="grace", team=cast.team.id, role="auditor")
    added = Member.objects.get(team=cast.team, user=grace.user)
    own, foreign = (Group.objects.create(team=team, name="ops") for team in (cast.team, grace.team))
    assert "valid choice" in post(
        address(Member, added.id, "change"), role="member", groups=foreign.id
    )
    post(address(Member, added.id, "change"), role="member", groups=own.id)
    assert standing_of(Member.objects.get(id=added.id)) == {"role": "member", "groups": ["ops"]}
    post(address(Member, added.id, "delete"), post="yes")
    assert trail(cast.team, 3) == [
        "root added grace as auditor",
        "root changed grace's role to member and groups to ops",
        "root removed grace from the team",
    ]


def test_users_are_changed_deactivated_and_given_links_on_the_record(operator, cast, api, client):
    def change(username, **changes):
        user = User.objects.get(username=username)
        form = {"time_zone": "UTC", "is_active": True, "is_superuser": user.is_superuser} | changes
        page = operator.post(address(User, user.id, "change"), form, follow=True).text
        assert user.password not in page
        return Html(page).text

    assert "Nothing was changed" in change("admin", is_active=False, first_name="Ada")
    assert "your own access" in change("root", is_superuser=False)
    assert "Did you mean Europe/Oslo" in change("owner", time_zone="Europe/Olso")
    assert not User.objects.exclude(is_active=True, first_name="").exists()

    owner, chosen = (
        api(cast.owner),
        {"action": "password_link", "_selected_action": cast.owner.user_id},
    )
    page = operator.post(address(User), chosen)
    [link] = [value for value in Html(page.text).values("value") if "token=" in value]
    assert "no-store" in page["Cache-Control"]
    assert client.get(link).status_code == 200
    change("owner", is_active=False)
    assert owner.get("/api/v1/me").status_code == 401
    change("owner", is_superuser=True, email="ada@acme.test")
    assert owner.get("/api/v1/me").status_code == 401
    assert User.objects.get(username="owner").is_superuser
    assert client.get(link).status_code == 410
    assert trail(cast.team, 5) == [
        "root made a link that sets owner's password",
        "root deactivated owner's account",
        "root activated owner's account",
        "owner became an operator of the site",
        "root changed owner's email address",
    ]

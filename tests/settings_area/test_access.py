"""Every route of the settings area, as each member of the cast and as nobody."""

import pytest
from django.urls import resolve

from approvals.settings_area import urls as policy_urls
from signoff.audit.models import Entry
from signoff.teamfile.sections import sections
from signoff.teamsettings import api_urls, urls
from tests.teamfile.files import ACME, apply
from tests.web.reading import read

RULE = {"name": "refunds", "tool": "refund", "effect": "deny"}
# A request, and what it answers to an admin, an auditor and the admin of another team.
API = [
    ("get", "settings/rules", None, (200, 200, 200)),
    ("get", "settings/rules/refunds", None, (200, 200, 404)),
    ("post", "settings/rules/refunds/replay", {}, (200, 403, 404)),
    ("put", "settings/rules/added", {"tool": "*", "effect": "ask"}, (201, 403, 201)),
    ("delete", "settings/rules/refunds", "", (204, 403, 404)),
    ("get", "members", None, (200, 200, 200)),
    ("get", "members/teammate", None, (200, 200, 404)),
    ("get", "invitations", None, (200, 200, 200)),
    ("post", "invitations", {}, (201, 403, 201)),
    ("delete", "invitations/unknown", "", (404, 403, 404)),
    ("patch", "members/teammate", {"role": "admin"}, (200, 403, 404)),
    ("delete", "members/teammate", "", (204, 403, 404)),
]
PAGES = [
    ("get", "", None, (200, 200, 200)),
    ("get", "/rules", None, (200, 200, 200)),
    ("get", "/rules/new", None, (200, 403, 200)),
    ("get", "/rules/edit?name=refunds", None, (200, 200, 404)),
    ("get", "/rules/remove?name=refunds", None, (200, 403, 404)),
    ("post", "/rules/new", RULE | {"name": "added"}, (302, 403, 302)),
    ("post", "/rules/edit?name=refunds", RULE | {"version": "old"}, (412, 403, 412)),
    ("post", "/rules/replay", RULE, (200, 403, 200)),
    ("post", "/rules/replay-removal?name=refunds", {}, (200, 403, 404)),
    ("post", "/rules/remove?name=refunds", {}, (302, 403, 404)),
    ("post", "/pauses/pause", {"name": "*"}, (302, 403, 302)),
    ("post", "/pauses/resume", {"name": "*"}, (302, 403, 302)),
    ("get", "/members", None, (200, 200, 200)),
    ("get", "/members/invite", None, (200, 403, 200)),
    ("get", "/members/edit?name=teammate", None, (200, 403, 404)),
    ("get", "/members/remove?name=teammate", None, (200, 403, 404)),
    ("post", "/members/invite", {"role": "admin"}, (200, 403, 200)),
    ("post", "/members/revoke", {"invitation": "unknown"}, (404, 403, 404)),
    ("post", "/members/edit?name=teammate", {"role": "admin"}, (302, 403, 404)),
    ("post", "/members/remove?name=teammate", {}, (302, 403, 404)),
]


def statuses(client, root, routes):
    responses = [getattr(client, method)(root + path, body) for method, path, body, _ in routes]
    return [
        "sign in" if "/accounts/login" in each.get("Location", "") else each.status_code
        for each in responses
    ]


def test_no_route_is_left_out():
    paths = [f"/api/v1/{path}" for _, path, _, _ in API] + ["/api/v1/budgets"]
    paths += ["/api/v1/invitations/accept"]  # For any member: test_invitations.py has it.
    paths += [f"/settings{path.partition('?')[0]}" for _, path, _, _ in PAGES]
    declared = urls.urlpatterns + api_urls.urlpatterns + policy_urls.urlpatterns
    assert {resolve(path).func for path in paths} == {url.callback for url in declared}


@pytest.mark.parametrize("through", ["api", "signed_in"])
def test_admins_change_auditors_read_and_others_do_neither(through, cast, request):
    apply(ACME)
    client_for = request.getfixturevalue(through)
    root, routes, nobody = (
        ("/api/v1/", API, 401) if through == "api" else ("/settings", PAGES, "sign in")
    )
    admin, auditor, outsider = zip(*(expected for *_, expected in routes), strict=True)
    clients = {member: client_for(member) for member in (cast.owner, cast.auditor, cast.outsider)}
    recorded = Entry.objects.filter(team_id=cast.team.id).count()

    assert statuses(client_for(None), root, routes) == [nobody] * len(routes)
    assert statuses(clients[cast.owner], root, routes) == [403] * len(routes)
    assert statuses(clients[cast.auditor], root, routes) == list(auditor)
    assert statuses(clients[cast.outsider], root, routes) == list(outsider)
    assert Entry.objects.filter(team_id=cast.team.id).count() == recorded
    assert statuses(client_for(cast.admin), root, routes) == list(admin)


def test_another_site_cannot_use_an_admins_cookie(cast, signed_in):
    forged = signed_in(cast.admin, enforce_csrf_checks=True)
    for root, routes in (("/api/v1/", API), ("/settings", PAGES)):
        changes = [route for route in routes if route[0] != "get"]
        assert statuses(forged, root, changes) == [403] * len(changes)


def test_skills_are_among_the_settings_for_those_who_see_them(cast, signed_in):
    assert "/skills" in signed_in(cast.admin).get("/settings").text.partition("<main")[2]
    for member in (cast.admin, cast.owner):
        assert (
            "/settings/rules" in read(signed_in(member), "/skills").values("href")
        ) == member.oversees


def test_an_auditor_is_offered_nothing_to_press(cast, signed_in):
    apply(ACME)
    auditor = signed_in(cast.auditor)
    for path in (*sections(), "members", "rules/edit?name=refunds"):
        main = auditor.get(f"/settings/{path}").text.partition("<main")[2]
        assert 'class="button' not in main, path
    assert '<fieldset class="form" disabled>' in main
    assert "/settings" in read(auditor, "/inbox").values("href")
    assert "/settings" not in read(signed_in(cast.owner), "/inbox").values("href")

"""Members that are programs."""

import io
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.urls import resolve

from signoff.accounts import invitations, links, operating
from signoff.accounts.members import add_member
from signoff.accounts.models import User
from signoff.errors import Problem
from signoff.service_accounts import actions, urls
from tests.api.test_scopes import bearing
from tests.rig.waiting import wait_for
from tests.scripted import call, say
from tests.settings_area.forms import Form
from tests.settings_area.test_access import statuses
from tests.web.reading import read

ROOT = "/api/v1/service-accounts"
# A request, and what it answers to an admin, an auditor and the admin of another team.
ROUTES = [
    ("get", ROOT, None, (200, 200, 200)),
    ("post", ROOT, {"name": "bot"}, (409, 403, 409)),
    ("get", f"{ROOT}/bot", None, (200, 200, 404)),
    ("get", f"{ROOT}/bot.service/tokens", None, (200, 200, 404)),
    ("post", f"{ROOT}/bot/tokens", {}, (201, 403, 404)),
    ("post", f"{ROOT}/owner/tokens", {}, (404, 403, 404)),
    ("delete", f"{ROOT}/bot/tokens/TOKEN", "", (204, 403, 404)),
    ("get", "/settings/service_accounts", None, (200, 200, 200)),
    ("get", "/settings/service_accounts/new", None, (200, 403, 200)),
    ("get", "/settings/service_accounts/bot.service", None, (200, 200, 404)),
    ("post", "/settings/service_accounts/bot.service", {"scopes": "read"}, (200, 403, 404)),
    ("post", "/settings/service_accounts/bot.service/revoke", {"token": "x"}, (404, 403, 404)),
]


def service(admin, name, **standing):
    """A new one, and a client with a token that the admin made for it."""
    account = actions.create_account(admin, name, **standing)
    return account, bearing(actions.create_token(admin, name))


def test_admins_manage_auditors_read_and_others_do_neither(cast, api, signed_in):
    account, _ = service(cast.admin, "bot")
    token = str(account.tokens.get().id)
    routes = [(method, path.replace("TOKEN", token), *rest) for method, path, *rest in ROUTES]
    admin, auditor, outsider = map(list, zip(*(route[-1] for route in routes), strict=True))

    def answers(member):
        return statuses(api(member), "", routes[:7]) + statuses(signed_in(member), "", routes[7:])

    assert {resolve(route[1]).func for route in routes} == {u.callback for u in urls.urlpatterns}
    assert answers(None) == [401] * 7 + ["sign in"] * 5
    assert answers(cast.owner) == [403] * len(routes)
    assert [answers(m) for m in (cast.auditor, cast.outsider, cast.admin)] == [
        auditor,
        outsider,
        admin,
    ]


def test_one_is_made_used_and_removed_in_the_pages(cast, signed_in, settings):
    browser = signed_in(cast.admin)
    form = Form(browser, "/settings/service_accounts/new")
    assert form.refused({"name": "a b"}).invalid == {"name"}

    page = form.post({"name": "Billing", "role": "auditor"}).url
    bot = bearing(Form(browser, page).post().context["secret"])
    me = bot.get("/api/v1/me").json()
    assert (me["username"], me["role"]) == ("billing.service", "auditor")
    assert "whoever has made it a token: admin." in read(browser, page).text
    assert "billing" not in read(browser, "/settings/members").text
    assert "admin created an API token for billing.service" in read(browser, "/audit").text
    settings.LIMITS = replace(settings.LIMITS, service_accounts=1)
    assert "Remove one first" in form.refused({"name": "other"}, 409).text

    browser.post("/settings/members/remove?name=billing.service")
    assert bot.get("/api/v1/me").status_code == 401
    with pytest.raises(Problem, match="taken"):
        actions.create_account(cast.outsider, "billing")
    assert actions.keepers_of(actions.create_account(cast.admin, "billing")) == [cast.admin.user]


def test_the_operator_manages_them_on_the_command_line(cast):
    def run(line):
        output = io.StringIO()
        call_command(*line.split(), "--team", "acme", stdout=output)
        return output.getvalue().strip()

    add_member("owner", "acme", groups=["finance"])
    assert run("service-account add ci") == "ci.service: member, in no group"
    run("service-account add ci --role admin --group finance")
    assert run("service-account list") == "ci.service: admin, in finance"
    bot = bearing(run("token create ci.service"))
    assert bot.get(f"{ROOT}/ci").json()["keepers"] == []
    run("service-account remove ci")
    assert bot.get(ROOT).status_code == 401


def test_it_cannot_become_a_person_nor_a_person_one(cast, api, signed_in):
    account, bot = service(cast.admin, "bot", role="admin")
    operator = add_member("root", "globex", operator=True).user
    link = invitations.invite(cast.outsider, site_url="")[1].partition("token=")[2]
    requests = [
        bot.post("/api/v1/me/tokens", {}),
        bot.post(f"{ROOT}/bot/tokens", {}),
        bot.patch("/api/v1/me", {"email": "bot@acme.test"}),
        bot.post("/api/v1/invitations/accept", {"token": link}),
    ]
    assert [answer.json()["code"] for answer in requests] == ["people_only"] * 4
    for attempt in (
        lambda: links.set_password(account.user, "a long password"),
        lambda: operating.issue_password_link(operator, account.user, ""),
        lambda: operating.set_access(operator, account.user, operates=True),
        lambda: add_member("bot.service", "globex"),
        lambda: invitations.sign_up(link, username="a.Service", password="", name="", time_zone=""),
    ):
        with pytest.raises(Problem, match="service account"):
            attempt()
    assert not User.objects.get(id=account.user_id).has_usable_password()
    assert signed_in(account).get("/inbox").status_code == 403
    assert api(cast.admin).delete("/api/v1/members/admin").json()["code"] == "last_admin"


def test_it_and_whoever_made_its_token_are_one_approver(world, server, cast, signed_in):
    approvers = {"group": "finance", "count": 2, "exclude_requester": True}
    world.configure(
        rules=[{"name": "two", "tool": "refund", "effect": "ask", "approvers": approvers}]
    )
    admin = add_member("admin", "acme", groups=["finance"])
    one, two = (service(admin, name, groups=["finance"])[1] for name in ("one", "two"))
    server.script(*[call("refund", {"amount": 5})] * 2, say("Done."))

    def vote(client, approval):
        body = {"decision": "approve", "digest": approval["digest"]}
        answer = client.post(f"/api/v1/approvals/{approval['id']}/decision", body).json()
        return answer.get("code") or answer["status"]

    # What the one asks for, neither its keeper nor the keeper's other account may approve.
    session = one.post("/api/v1/sessions", {"agent": "support"}).json()["id"]
    one.post(f"/api/v1/sessions/{session}/messages", {"text": "Go."})
    [asked] = wait_for(lambda: world.all("approvals", admin))
    assert {vote(client, asked) for client in (one, two, world.client(admin))} == {
        "not_an_approver"
    }
    assert (asked["may_settle"], "nobody can" in asked["shortfall"]) == (False, True)
    assert "for one (service account)" in read(signed_in(admin), f"/inbox/{asked['id']}").text

    chat = world.chat()
    chat.send()
    [approval] = chat.pending()
    assert vote(one, approval) == "pending"
    assert {vote(client, approval) for client in (one, two, world.client(admin))} == {
        "already_voted"
    }
    seen = world.get(f"approvals/{approval['id']}", admin)
    assert (seen["may_settle"], "nobody can" in seen["shortfall"]) == (False, True)
    world.decide(approval, member=add_member("teammate", "acme", groups=["finance"]))
    assert chat.ended()["output"] == "Done."
    receipt = world.get(f"calls/{approval['call']}/receipt")
    assert [each["user"] for each in receipt["votes"]] == ["one.service", "teammate"]

"""What a token may do, on every route."""

import asyncio
import io
import re
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from channels.testing import WebsocketCommunicator
from django.core.management import call_command
from django.urls import get_resolver
from django.utils import timezone

from signoff.accounts.models import ApiToken
from signoff.accounts.scopes import Scope
from signoff.accounts.tokens import create_token
from signoff.api.views import ApiView
from signoff.asgi import application
from signoff.errors import Invalid
from signoff.web import revoking
from tests.rig.cast import JsonClient
from tests.settings_area.forms import Form

CHANGES = ("post", "put", "patch", "delete")


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            yield from routes(entry, route)
        elif route.startswith("api/"):
            yield route, getattr(entry.callback, "cls", None)


def views(base=ApiView):
    for view in base.__subclasses__():
        yield view
        yield from views(view)


def holder(member, *scopes, **terms):
    return bearing(create_token(member, scopes=scopes, **terms))


def bearing(secret):
    return JsonClient(headers={"Authorization": f"Bearer {secret}"})


def own_token(client):
    return client.get("/api/v1/me").json()["token"]


def test_every_view_that_changes_something_declares_its_scope():
    assert list(routes())  # Imports the views.
    changing = [view for view in views() if any(hasattr(view, method) for method in CHANGES)]
    own = [view for view in changing if not view.__module__.startswith("tests.")]

    assert [view for view in own if view.takes_token and not hasattr(view, "scope")] == []
    assert [view.post.operation.id for view in own if not view.takes_token] == [
        "deliver_to_trigger"
    ]


def test_each_route_refuses_an_admins_token_that_has_every_other_scope(cast):
    narrow = set(Scope) - {Scope.ALL}
    lacking = {scope: holder(cast.admin, *narrow - {scope}) for scope in Scope}
    asked = [
        (method, route, view.scope_for(method))
        for route, view in routes()
        for method in ("get", *CHANGES)
        if hasattr(view, method) and view.takes_token
    ]
    asked += [
        ("get", "api/v1/turns/<id>", "read"),
        ("post", "api/v1/settings/rules/r/replay", "read"),
    ]

    for method, route, scope in asked:
        answer = getattr(lacking[scope], method)("/" + re.sub("<.*?>", "x", route))
        assert answer.status_code == 403, (method, route)
        assert (answer.json()["code"], answer.json()["scope"]) == ("insufficient_scope", scope)


def test_whatever_could_stand_in_for_a_decision_needs_decide_or_all():
    settling = "approvals unknowns top-ups grants"
    widening = "me settings members invitations service-accounts mcp notifications"
    needs = dict.fromkeys(settling.split(), "decide") | dict.fromkeys(widening.split(), "all")
    found = {
        (area, view.scope)
        for route, view in routes()
        if (area := route.split("/")[2]) in needs
        and hasattr(view, "scope")
        and "replay" not in route
    }

    assert found == set(needs.items())


def test_a_token_that_writes_can_put_a_profile_on_but_not_lift_it(world):
    path, writer = f"/api/v1/{world.chat().path}", holder(world.cast.owner, "write")

    assert writer.patch(path, {"profile": "read-only"}).status_code == 200
    assert writer.patch(path, {"profile": None}).json()["scope"] == "decide"
    decider = holder(world.cast.owner, "write", "decide")
    assert decider.patch(path, {"profile": None}).json()["profile"] is None


def test_a_token_does_not_outlive_its_maker_nor_work_after_its_time(cast, settings):
    maker = holder(cast.owner, "all", expires_after="1h")

    def make(**terms):
        return maker.post("/api/v1/me/tokens", terms).json()

    made = make(scopes=["decide", "read"])
    assert (made["scopes"], made["expires_at"]) == (
        ["read", "decide"],
        own_token(maker)["expires_at"],
    )
    assert {make(expires_after=time)["code"] for time in ("2h", "never")} == {"outlives_maker"}
    assert make(expires_after="soon")["field"] == "expires_after"
    assert make(scopes=[])["code"] == "invalid_scope"
    settings.LIMITS = replace(settings.LIMITS, tokens_per_member=2)
    assert make()["code"] == "too_many_tokens"

    ApiToken.objects.filter(id=made["id"]).update(expires_at=timezone.now())
    late = bearing(made["secret"]).get("/api/v1/me")
    assert (late.status_code, late.json()["code"]) == (401, "token_expired")
    assert "secret" in make()  # In the place of the one that expired.


def test_a_use_is_written_down_only_now_and_then(cast):
    client = holder(cast.owner, "read")
    first = own_token(client)["last_used_at"]
    assert own_token(client)["last_used_at"] == first

    ApiToken.objects.update(last_used_at=timezone.now() - timedelta(minutes=6))
    assert own_token(client)["last_used_at"] > first


def test_sockets_and_streams_need_read_and_end_when_the_token_expires(world, monkeypatch):
    path, owner = world.chat().path, world.cast.owner
    writer = create_token(owner, scopes=["write", "decide"])
    reader = create_token(owner, "reader", scopes=["read"], expires_after="1h")
    # The connections' timers are due, and find the token valid until its row says otherwise.
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(revoking, "timezone", SimpleNamespace(now=lambda: later))
    stream = bearing(reader).get(f"/api/v1/{path}/events/stream").streaming_content

    def socket(route, secret):
        headers = [(b"authorization", f"Bearer {secret}".encode())]
        return WebsocketCommunicator(application, f"/ws/{route}", headers)

    async def follow():
        for route in (path, "inbox"):
            assert not (await socket(route, writer).connect(20))[0]
        inbox = socket("inbox", reader)
        await inbox.connect(20)
        assert (await inbox.receive_json_from(20))["type"] == "inbox.count"
        await anext(stream)
        await ApiToken.objects.filter(name="reader").aupdate(expires_at=timezone.now())
        async with asyncio.timeout(10):
            return await inbox.receive_json_from(10), [chunk async for chunk in stream][-1]

    farewell, last = asyncio.run(follow())
    assert (farewell["type"], farewell["data"]["code"]) == ("access.ended", "token_expired")
    assert b'"code":"token_expired"' in last


def test_the_page_offers_scopes_and_expiry_and_shows_the_last_use(cast, signed_in):
    browser = signed_in(cast.owner)
    form = Form(browser, "/accounts/tokens").refused({"name": "CI", "scopes": []})
    assert "No token was made. None is chosen." in form.text

    secret = form.post({"scopes": ["read", "decide"]}).context["secret"]
    assert "never used" in Form(browser, form.path).text
    token = own_token(bearing(secret))
    assert (token["name"], token["scopes"]) == ("CI", ["read", "decide"])
    assert (ApiToken.objects.get().expires_at - timezone.now()).days == 89
    assert "last used" in Form(browser, form.path).text


def test_the_command_gives_all_scopes_unless_narrowed(cast):
    def token(action, options=""):
        output = io.StringIO()
        call_command(*f"token {action} owner --team acme {options}".split(), stdout=output)
        return output.getvalue().strip()

    wide = own_token(bearing(token("create")))
    narrow = own_token(bearing(token("create", "--scope write,read --expires-after 1d")))
    assert (wide["scopes"], wide["expires_at"]) == (["all"], None)
    assert narrow["scopes"] == ["read", "write"]
    with pytest.raises(Invalid, match="no scope 'root'"):
        token("create", "--scope root")

    token("revoke", wide["id"])
    [line] = token("list").splitlines()
    assert line.startswith(narrow["id"])
    assert f"read,write  expires {narrow['expires_at'][:16]}Z" in line

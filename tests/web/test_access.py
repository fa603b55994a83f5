"""Every page and form, as each member of the cast and as nobody."""

import pytest
from django.urls import URLPattern, reverse

from agents.commands import urls as command_urls
from agents.listing import urls as list_urls
from agents.models import Event, Session
from agents.planning import urls as plan_urls
from agents.web import urls as chat_urls
from approvals.models import Grant, Vote
from approvals.web import urls as inbox_urls
from tests.scripted import Hold, calls, say
from tests.web.reading import HTMX, read

OPEN_TO_MEMBERS = {"home", "recent_sessions", "all_sessions", "inbox", "inbox_settled", "grants"}
TESTED_APART = {"completions", "start_session", "setup", "setup_demo"}
TESTED_APART |= {"review_approvals", "decide_approvals", "decide_top_up", "revoke_grant"}


@pytest.fixture
def routes(world, server):
    """A session with one of everything, and by route name its arguments and what to post."""
    world.configure(agent={"subagents": ["helper"]})
    server.tool("notify", drop=True)
    server.respond_with(lambda request: say("At work.", hold=Hold()))
    server.script(
        calls(
            ("notify", {}),
            ("delegate", {"agent": "helper", "prompt": "Work.", "background": True}),
            ("ask_user", {"title": "Sure?", "question": "Are you sure?"}),
            ("refund", {"amount": 5}),
            ("refund", {"amount": 6}),
        )
    )
    chat = world.chat(title="A private title")
    first = chat.send("Refund it")
    [unknown], [question] = chat.pending("unknowns"), chat.pending("questions")
    [approval, other], [task] = chat.pending(count=2), chat.list("tasks")
    chat.waiting()
    queued = chat.send("A private afterthought")
    vote = {"decision": "approve", "digest": approval["digest"]}
    return {
        "session": ([chat.id], None),
        "session_changes": ([chat.id], None),
        "earlier_items": ([chat.id, task["id"]], None),
        "whole_call": ([chat.id, unknown["call"]], None),
        "whole_message": ([chat.id, first["id"]], None),
        "session_menu": ([chat.id], None),
        "export_session": ([chat.id], None),
        "request": ([approval["id"]], None),
        "argument_form": ([approval["id"]], None),
        "withdraw_message": ([chat.id, queued["id"]], {}),
        "send_message": ([chat.id], {"text": "More."}),
        "compact_session": ([chat.id], {}),
        "set_profile": ([chat.id], {"profile": ""}),
        "set_planning": ([chat.id], {"planning": "off"}),
        "clear_plan": ([chat.id], {}),
        "edit_approval": ([other["id"]], {"digest": other["digest"], "value-0": "7"}),
        "decide_approval": ([approval["id"]], vote),
        "acknowledge_unknown": ([unknown["id"]], {"finding": "unclear"}),
        "stop_task": ([task["id"]], {}),
        "answer_question": ([question["id"]], {"text": "Yes."}),
        "retry_turn": ([first["turn"]], {}),
        "stop_turn": ([first["turn"]], {}),
        "switch_model": ([chat.id], {"model": ""}),
        "place_session": ([chat.id], {"pinned": "true"}),
        "rename_session": ([chat.id], {"title": "Another"}),
        "delete_session": ([world.post("sessions", {"agent": "support"}, status=201)["id"]], {}),
    }


def visit(client, routes, **options):
    def status(name, arguments, form):
        path = reverse(name, args=arguments)
        response = client.get(path) if form is None else client.post(path, form, **options)
        if response.status_code == 302 and response.url.startswith("/accounts/login"):
            return "sign in"
        return response.status_code

    return {name: status(name, *route) for name, route in routes.items()}


def names(patterns):
    for pattern in patterns:
        yield from (
            [pattern.name] if isinstance(pattern, URLPattern) else names(pattern.url_patterns)
        )


def test_only_its_owner_reaches_anything_of_a_session(routes, cast, signed_in):
    modules = (chat_urls, list_urls, plan_urls, command_urls, inbox_urls)
    every_route = {name for module in modules for name in names(module.urlpatterns) if name}
    assert every_route == {*routes, *OPEN_TO_MEMBERS, *TESTED_APART}
    events = Event.objects.count()

    assert visit(signed_in(None), routes) == dict.fromkeys(routes, "sign in")
    audited = {"request": 200, "argument_form": 302}
    audited |= dict.fromkeys(["edit_approval", "decide_approval", "acknowledge_unknown"], 403)
    for stranger in (cast.teammate, cast.auditor, cast.outsider):
        seen = audited if stranger == cast.auditor else {}
        assert visit(signed_in(stranger), routes) == dict.fromkeys(routes, 404) | seen
        for name in OPEN_TO_MEMBERS:
            page = signed_in(stranger).get(reverse(name), follow=True).text
            assert "private" not in page
            assert "refund" not in page
        of_team = signed_in(stranger).get("/inbox?scope=team").text
        assert ("refund" in of_team, "Are you sure" in of_team) == (bool(seen), False)
    forged = visit(signed_in(cast.owner, enforce_csrf_checks=True), routes)
    assert forged == {name: 200 if form is None else 403 for name, (_, form) in routes.items()}
    assert Event.objects.count() == events

    allowed = visit(signed_in(cast.owner), routes, headers=HTMX)
    replies = {name: 200 if form is None else 204 for name, (_, form) in routes.items()}
    assert allowed == replies | {"edit_approval": 200, "retry_turn": 409}


def test_an_approver_sees_the_card_and_nothing_else_of_the_session(routes, cast, signed_in):
    admin, session_id = signed_in(cast.admin), routes["session"][0][0]
    for path in ("/inbox", reverse("request", args=routes["request"][0])):
        page = admin.get(path).text
        assert "for owner" in read(admin, path).text
        assert not [secret for secret in ("private", "Are you sure", session_id) if secret in page]
        assert f"/sessions/{session_id}" in read(signed_in(cast.owner), path).values("href")

    allowed = {"request": 200, "argument_form": 200}
    allowed |= dict.fromkeys(["edit_approval", "decide_approval", "acknowledge_unknown"], 302)
    assert visit(admin, routes) == dict.fromkeys(routes, 404) | allowed


def test_who_may_decide_in_bulk_revoke_a_grant_and_raise_a_budget(world, server, cast, signed_in):
    server.script(calls(("refund", {"amount": 1}), ("refund", {"amount": 2})))
    chat = world.chat()
    chat.send()
    granted, waiting = chat.pending(count=2)
    world.decide(waiting, allow_again={})
    world.configure(budgets=[{"name": "tight", "per": "day", "tokens": 1}])
    held = world.chat()
    held.send()
    ticked = {"decision": "approve", "chosen": f"{granted['id']} {granted['digest']}"}
    routes = {
        "decide_approvals": ([], ticked),
        "revoke_grant": ([Grant.objects.get().id], {}),
        "decide_top_up": ([held.pending("top-ups")[0]["id"]], {"decision": "reject"}),
    }

    def statuses(member, **options):
        return list(visit(signed_in(member, **options), routes).values())

    assert statuses(None) == ["sign in"] * 3
    assert statuses(cast.admin, enforce_csrf_checks=True) == [403] * 3
    assert statuses(cast.teammate) == statuses(cast.outsider) == [200, 404, 404]
    assert statuses(cast.auditor) == [200, 403, 403]
    assert (Vote.objects.count(), Grant.objects.get().revoked_at) == (1, None)
    assert statuses(cast.owner) == [200, 302, 403]
    assert statuses(cast.admin) == [200, 302, 302]
    assert Vote.objects.count() == 2


def test_a_session_does_not_lend_its_address_to_anothers_rows(routes, cast, signed_in):
    teammate = signed_in(cast.teammate)
    own = teammate.post("/sessions", {"agent": "support", "text": "Mine."}).url.split("/")[-1]
    nested = {name: ([own, ids[1]], form) for name, (ids, form) in routes.items() if len(ids) == 2}
    assert list(visit(teammate, nested).values()) == [404] * 4


def test_who_may_start_a_session(world, cast, signed_in):
    route = {"start_session": ([], {"agent": "support", "text": "Hello."})}
    visitors = [None, cast.auditor, cast.outsider, cast.teammate]
    statuses = [visit(signed_in(member), route)["start_session"] for member in visitors]
    assert statuses == ["sign in", 403, 400, 302]
    assert Session.objects.get().owner == cast.teammate.user


def test_the_open_pages_need_a_sign_in(database, signed_in):
    pages = dict.fromkeys(OPEN_TO_MEMBERS, ((), None))
    assert visit(signed_in(None), pages) == dict.fromkeys(pages, "sign in")


def test_a_team_without_agents_is_told_what_to_do(cast, signed_in):
    assert signed_in(cast.admin).get("/").url == reverse("setup")
    assert "Ask an admin of acme" in read(signed_in(cast.owner), "/").text

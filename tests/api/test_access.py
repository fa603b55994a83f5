"""Every route, as owner, teammate, outsider and nobody."""

import pytest

from agents.api import urls as agents_urls
from agents.commands import urls as command_urls
from agents.planning import urls as plan_urls
from approvals.api import urls as approvals_urls
from tests.rig.scripts import by_prompt, job, with_subagents
from tests.scripted import calls

LISTS = [
    "agents",
    "sessions",
    "approvals",
    "questions",
    "unknowns",
    "top-ups",
    "grants",
    "profiles",
    "models",
    "inbox",
]
OF_SESSION = "snapshot messages mailbox turns frames calls tasks summaries model-calls events"
OF_SESSION += " plan export"

# In an order in which the owner's requests all succeed.
ROUTES = [
    ("GET", "sessions/<id>", None, 200),
    *(("GET", f"sessions/<id>/{name}", None, 200) for name in OF_SESSION.split()),
    ("GET", "sessions/<id>/events/stream", None, 200),
    ("POST", "sessions/<id>/messages", {"text": "Hi."}, 202),
    ("DELETE", "sessions/<id>/messages/<message_id>", None, 204),
    ("POST", "sessions/<id>/compact", {}, 202),
    ("PATCH", "sessions/<id>", {"profile": "read-only"}, 200),
    ("PATCH", "sessions/<id>", {"profile": None}, 200),
    ("DELETE", "sessions/<id>/plan", None, 204),
    ("GET", "calls/<id>/explanation", None, 200),
    ("GET", "approvals/<id>", None, 200),
    ("POST", "approvals/<id>/edit", {"arguments": {"amount": 2}}, 200),
    ("POST", "approvals/<id>/decision", {"decision": "approve"}, 200),
    ("GET", "grants/<id>", None, 200),
    ("DELETE", "grants/<id>", None, 204),
    ("GET", "top-ups/<id>", None, 200),
    ("POST", "top-ups/<id>/decision", {"decision": "approve"}, 403),
    ("GET", "questions/<id>", None, 200),
    ("POST", "questions/<id>/answer", {"text": "Yes."}, 200),
    ("GET", "unknowns/<id>", None, 200),
    ("POST", "unknowns/<id>/acknowledge", {}, 200),
    ("GET", "tasks/<id>", None, 200),
    ("POST", "tasks/<id>/cancel", {}, 202),
    ("GET", "turns/<id>", None, 200),
    ("POST", "turns/<id>/retry", {}, 409),
    ("POST", "turns/<id>/cancel", {}, 202),
    ("PATCH", "sessions/<id>", {"title": "New", "model": None, "pinned": True}, 200),
    ("DELETE", "sessions/<id>", None, 204),
]


# What admins and auditors reach of a session that is not theirs.
OVERSEEN = ("approvals", "unknowns", "top-ups", "grants", "calls")


@pytest.fixture
def rows(world):
    """One row of every kind in the owner's session, with the kernel stopped."""
    limit = {"name": "cap", "per": "day", "agent": "helper", "tokens": 100}
    with_subagents(world, budgets=[limit], tools={"refund": {"parallel": True}})
    world.server.tool("notify", drop=True)
    everything = calls(
        job("dig", background=True),
        ("notify", {}),
        ("ask_user", {"title": "T", "question": "Q?"}),
        ("refund", {"amount": 1}),
        ("refund", {"amount": 3}),
    )
    by_prompt(world, root=[everything], dig=[calls(("lookup", {}), usage=(100, 0, 0))])
    chat = world.chat()
    turn = chat.send("root")["turn"]
    found = {kind: chat.pending(kind)[0] for kind in ("questions", "unknowns", "top-ups")}
    approval, granted = chat.pending(count=2)
    world.kernel.crash()
    world.decide(granted, allow_again={})
    return found | {
        "approvals": approval,
        "grants": world.all("grants")[0],
        "calls": {"id": approval["call"]},
        "sessions": {"id": chat.id},
        "turns": {"id": turn},
        "tasks": chat.list("tasks")[0],
        "mail": chat.send("Queued."),
    }


def send(client, rows, method, route, body):
    row = rows[route.split("/")[0]]
    path = route.replace("<id>", row["id"]).replace("<message_id>", rows["mail"]["id"])
    if route.startswith("approvals") and body:
        body = body | {"digest": row["digest"]}
    response = getattr(client, method.lower())(f"/api/v1/{path}", body or {})
    if route.endswith("edit") and response.status_code == 200:
        row["digest"] = response.json()["digest"]
    return response


def test_no_route_is_left_out():
    declared = {str(url.pattern) for url in agents_urls.urlpatterns + approvals_urls.urlpatterns}
    declared |= {
        str(url.pattern).removeprefix("api/v1/")
        for url in plan_urls.urlpatterns + command_urls.urlpatterns
        if not url.name
    }

    tested_apart = {*LISTS, "commands", "approvals/decisions", "models/test", "demo"}

    assert declared == {route for _, route, _, _ in ROUTES} | tested_apart


def test_only_the_owner_reaches_a_session_and_what_is_in_it(world, rows, api):
    cast = world.cast
    missing = {kind: row | {"id": "no-such-id"} for kind, row in rows.items()}
    for method, route, body, status in ROUTES:
        absent = send(world.client(), missing, method, route, body)
        assert absent.status_code == 404
        for member in (cast.teammate, cast.outsider):
            response = send(world.client(member), rows, method, route, body)
            assert (response.status_code, response.json()) == (404, absent.json()), route
        assert send(api(None), rows, method, route, body).status_code == 401, route
        assert send(world.client(), rows, method, route, body).status_code == status, route
    world.forget_deleted()


def test_an_auditor_reads_and_an_admin_decides_without_gaining_the_session(world, rows):
    auditor, admin = world.client(world.cast.auditor), world.client(world.cast.admin)
    for method, route, body, status in ROUTES:
        expected = [404, 404]
        if route.startswith(OVERSEEN):
            expected = [200 if method == "GET" else 403, 200 if status == 403 else status]
        answers = [send(client, rows, method, route, body) for client in (auditor, admin)]
        assert [answer.status_code for answer in answers] == expected, route


def test_a_bulk_decision_reaches_only_what_a_single_one_does(world, rows, api):
    chosen = {key: rows["approvals"][key] for key in ("id", "digest")}
    body = {"decision": "approve", "approvals": [chosen]}

    def refusal(member):
        error = world.post("approvals/decisions", body, member)["results"][0]["error"]
        return error and error["status"]

    cast = world.cast
    members = (cast.teammate, cast.outsider, cast.auditor, cast.owner)
    assert [refusal(member) for member in members] == [404, 404, 403, None]
    assert api(None).post("/api/v1/approvals/decisions", body).status_code == 401


def test_lists_hold_only_what_the_caller_may_see(world, rows, api):
    def sizes(member):
        return [len(world.all(name, member)) for name in LISTS]

    assert sizes(world.cast.owner) == [2, 1, 2, 1, 1, 1, 1, 1, 1, 5]
    assert sizes(world.cast.admin) == [2, 0, 2, 0, 1, 1, 1, 1, 1, 4]
    assert sizes(world.cast.teammate) == [2, 0, 0, 0, 0, 0, 0, 1, 1, 0]
    assert sizes(world.cast.outsider) == [0, 0, 0, 0, 0, 0, 0, 1, 0, 0]
    assert {api(None).get(f"/api/v1/{name}").status_code for name in LISTS} == {401}


def test_starting_a_session_needs_a_member_who_may_act_and_an_agent_of_their_team(world, api):
    body = {"agent": "support"}

    assert world.post("sessions", body, world.cast.teammate, 201)["owner"] == "teammate"
    world.post("sessions", body, world.cast.auditor, 403)
    world.post("sessions", body, world.cast.outsider, 400)
    assert api(None).post("/api/v1/sessions", body).status_code == 401

"""Parameters, filters and pages."""

import pytest

from signoff.openapi.routes import declared_routes
from tests.scripted import call, calls, say


@pytest.mark.parametrize(
    ("query", "code", "detail"),
    [
        ("limt=5", "unknown_parameter", 'limt: There is no such parameter. Did you mean "limit"?'),
        ("limit=1&limit=2", "invalid_parameter", "limit: Give this only once."),
        ("limit=0", "invalid_parameter", "limit: Ensure this value is greater than or equal to 1."),
        ("scope=all", "invalid_parameter", 'scope: "all" is not a valid choice. Use mine or team.'),
        ("session=7", "invalid_parameter", "session: This is not an id."),
    ],
)
def test_a_bad_parameter_is_named_with_its_cause(cast, api, query, code, detail):
    problem = api(cast.owner).get(f"/api/v1/inbox?{query}").json()

    assert (problem["code"], problem["detail"]) == (code, detail)
    assert problem["field"] == detail.partition(":")[0]


def test_every_list_can_be_paged():
    lists = [
        route
        for route in declared_routes()
        if "next"
        in getattr(
            getattr(route.operation.answer, "__origin__", route.operation.answer),
            "__annotations__",
            (),
        )
    ]

    assert len(lists) > 30
    for route in lists:
        parameters = set(route.operation.query().fields)
        assert "limit" in parameters, route.path
        assert parameters & {"cursor", "after"}, route.path


def test_filters_narrow_each_list_and_hold_on_its_next_page(world, server):
    server.script(call("lookup", {}), say("Found."))
    chat = world.chat(title="Parcels")
    world.chat("helper", title="Parcels")
    first = chat.ask()
    server.script(calls(("lookup", {}), ("refund", {"amount": 1}), ("refund", {"amount": 2})))
    chat.send()
    granted, _ = chat.pending(count=2)
    world.decide(granted, allow_again={})
    chat.event("call.ended", 3)
    chat.waiting()
    session, admin = chat.path, world.cast.admin
    expected = {
        "sessions?agent=helper": 1,
        "sessions?agent=helper&q=parcels": 1,
        "sessions?owner=Owner": 2,
        "sessions?owner=teammate": 0,
        f"{session}/turns?status=waiting": 1,
        f"{session}/turns?outcome=completed&origin=user": 1,
        f"{session}/messages?turn={first['id']}": 3,
        f"{session}/calls?tool=lookup&frame={chat.id}": 2,
        f"{session}/calls?status=awaiting_approval": 1,
        f"{session}/model-calls?turn={first['id']}": 2,
        f"{session}/mailbox?turn={first['id']}": 0,
        f"{session}/tasks?turn={first['id']}&status=ended": 0,
        f"{session}/frames?status=idle": 0,
        f"{session}/events?type=turn.started": 2,
        "inbox?status=pending": 1,
        "inbox?kind=question": 0,
        f"grants?tool=refund&user=owner&agent=support&session={chat.id}": 1,
        "grants?tool=lookup": 0,
    }
    for_admins = {"members?role=member": 2, "members?group=finance": 0, "members?active=false": 0}

    assert {query: len(world.all(f"{query}&limit=1")) for query in expected} == expected
    assert {query: len(world.all(f"{query}&limit=1", admin)) for query in for_admins} == for_admins

from dataclasses import replace

import pytest

from tests.scripted import say


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({}, "text", "required"),
        ({"text": " \n"}, "text", "empty"),
        ({"text": 7}, "text", "a string"),
        ({"text": "Hi", "mode": "later"}, "mode", "not a valid choice"),
        ({"text": "Hi", "output_schema": []}, "output_schema", "an object"),
        ({"txet": "Hi"}, "txet", 'Did you mean "text"'),
    ],
)
def test_a_bad_message_is_refused_by_field(world, body, field, words):
    chat = world.chat()

    problem = world.post(f"{chat.path}/messages", body, status=400)

    assert (problem["field"], words in problem["detail"]) == (field, True)
    assert chat.events() == []


def test_an_unknown_agent_gets_a_suggestion(world):
    assert (
        "Did you mean support?" in world.post("sessions", {"agent": "suport"}, status=400)["detail"]
    )


def test_the_size_of_a_message_counts_in_bytes(world, settings):
    settings.LIMITS = replace(settings.LIMITS, message_bytes=100)
    chat = world.chat()

    assert (
        "100 bytes" in world.post(f"{chat.path}/messages", {"text": "é" * 51}, status=413)["detail"]
    )


def test_bad_query_parameters_are_named(world):
    world.server.script(say("Hi."))
    chat = world.chat()
    turn = chat.ask()["id"]
    queries = {
        f"turns/{turn}?wait=soon": "wait",
        f"turns/{turn}?wait=nan": "wait",
        f"{chat.path}/events?after=-1": "after",
        f"{chat.path}/events?after={10**30}": "after",
        f"{chat.path}/messages?cursor=x": "cursor",
        f"{chat.path}/calls?cursor=%00": "cursor",
        "approvals?status=%00": "status",
    }
    for query, field in queries.items():
        response = world.client().get(f"/api/v1/{query}")
        assert (response.status_code, response.json()["field"]) == (400, field)
    assert world.get(f"{chat.path}/messages?cursor={10**30}")["results"] == []


def test_lists_page_in_order(world):
    world.server.respond_with(lambda request: say("Hi."))
    chat = world.chat()
    for n in range(3):
        chat.ask(f"Message {n}")

    for name in ("turns", "messages", "events"):
        assert world.get(f"{chat.path}/{name}?limit=2")["next"]
        assert world.all(f"{chat.path}/{name}?limit=2") == chat.list(name)
    assert [event["seq"] for event in chat.list("events?after=10")] == [11, 12]
    assert world.get(chat.path) | {"last_seq": 12, "title": "Message 0"} == world.get(chat.path)

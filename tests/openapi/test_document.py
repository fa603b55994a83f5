"""The document says what the code does."""

import json
import re
from collections import Counter
from io import StringIO

import jsonschema_rs
import pytest
import schemathesis
from django.core.management import call_command

from agents.memory import api as notes
from agents.models import EventType
from signoff.accounts.scopes import Scope
from signoff.openapi.document import document
from signoff.openapi.refusals import CODES
from signoff.openapi.routes import api_views, declared_routes
from tests.rig import schemas
from tests.rig.answers import check_event
from tests.rig.remote import read_until
from tests.rig.waiting import wait_for
from tests.scripted import say

METHODS = ("get", "post", "put", "patch", "delete")


def test_every_handler_is_declared_with_a_title_and_an_id_of_its_own():
    undeclared = [
        f"{method.upper()} {path}"
        for path, view in api_views()
        for method in METHODS
        if hasattr(view, method) and not hasattr(getattr(view, method), "operation")
    ]
    operations = [route.operation for route in declared_routes()]

    assert undeclared == [], "Put @operation on each."
    assert [each.id for each in operations if not each.summary] == []
    assert [id for id, count in Counter(each.id for each in operations).items() if count > 1] == []


def test_it_is_valid_and_served_to_anybody_and_printed(api):
    served = api(None).get("/api/v1/openapi.json").json()
    call_command("openapi", stdout=(printed := StringIO()))

    schemathesis.openapi.from_dict(served).validate()
    assert served["servers"] == [{"url": "http://testserver/api/v1"}]
    assert json.loads(printed.getvalue()) == served | {"servers": [{"url": "/api/v1"}]}
    assert schemas.CODES == CODES


def test_each_schema_has_a_plain_name_and_each_reference_leads_to_one():
    names = set(document()["components"]["schemas"])
    referred = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document())))

    assert referred == names
    assert [name for name in names if not name.isalpha()] == [], "Two shapes share a name."


def test_a_route_shows_its_scope_its_body_its_key_and_its_refusals():
    decision = document()["paths"]["/approvals/{id}/decision"]["post"]
    body = decision["requestBody"]["content"]["application/json"]["schema"]

    assert decision["security"] == [{"token": [Scope.DECIDE]}]
    assert body["required"] == ["decision", "digest"]
    assert body["properties"]["decision"]["enum"] == ["approve", "reject"]
    assert [each["name"] for each in decision["parameters"]] == ["id", "Idempotency-Key"]
    assert "`stale_digest`" in decision["responses"]["409"]["description"]


def test_every_type_of_event_has_a_schema():
    listed = set(document()["components"]["schemas"]["Event"]["discriminator"]["mapping"])
    live = {"text.delta", "reasoning.delta", "output.delta", "access.ended"}

    assert listed == set(EventType.values) | live


def test_a_handler_cannot_read_another_body_than_it_declares(cast, api, monkeypatch):
    monkeypatch.setattr(notes, "NewNote", notes.NoteChange)

    with pytest.raises(TypeError, match="add_note does not declare NoteChange"):
        api(cast.owner).post("/api/v1/notes", {"text": "Hi."})


@pytest.mark.parametrize("change", [{"more": 1}, {"version": "1"}, {"created_at": "today"}])
def test_the_tests_client_notices_an_answer_that_is_not_as_declared(cast, api, monkeypatch, change):
    show = notes.show_note
    monkeypatch.setattr(notes, "show_note", lambda note: show(note) | change)

    with pytest.raises(AssertionError, match="201 of add_note is not as declared"):
        api(cast.owner).post("/api/v1/notes", {"text": "Hi."})


def test_streamed_events_and_a_webhook_s_payloads_are_as_declared(new_remote, server):
    remote = new_remote("embedded", environment={"HOOK_SECRET": f"whsec_{'A' * 32}"})
    hook = {"url": server.tool_url("hook"), "events": ["turn.ended"], "secret_env": "HOOK_SECRET"}
    hooks = [hook | {"name": "all", "include_content": True}, hook | {"name": "outline"}]
    remote.configure(webhooks=hooks)
    server.script(say("Hello."))
    chat = remote.chat()
    with remote.socket(chat.path) as socket:
        chat.send()
        events = read_until(socket, "turn.ended")
    wait_for(lambda: len(server.effects) == 2, what="both payloads")
    payloads = sorted((effect.arguments for effect in server.effects), key=lambda p: p["content"])
    declared = document()["webhooks"]["event"]["post"]["requestBody"]["content"]["application/json"]
    validator = jsonschema_rs.validator_for(
        declared["schema"] | {"components": document()["components"]}
    )

    for event in events:
        check_event(event)
    assert [(p["content"], validator.is_valid(p)) for p in payloads] == [
        ("full", True),
        ("withheld", True),
    ]
    assert not validator.is_valid(payloads[1] | {"content": "full"})


def test_statuses_have_the_names_of_rfc_9110_on_every_python():
    answers = document()["paths"]["/sessions"]["post"]["responses"]

    assert answers["413"]["description"].startswith("Content Too Large: ")
    assert answers["422"]["description"].startswith("Unprocessable Content: ")

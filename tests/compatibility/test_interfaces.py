"""A program that was written against a release keeps working."""

import json
from copy import deepcopy

import pytest

from signoff.openapi.document import document
from tests.compatibility.breaks import breaks
from tests.compatibility.frozen import committed_document, committed_interface
from tests.compatibility.interface import interface

OUT_OF_DATE = "Nothing breaks, but something is new. Run scripts/freeze, and commit the result."


def test_the_api_keeps_all_that_the_committed_document_offers():
    committed, present = committed_document(), json.loads(json.dumps(document()))
    assert breaks(committed, present) == []
    is_current = committed == present  # Apart, since pytest would take minutes over the difference.
    assert is_current, OUT_OF_DATE


def test_commands_variables_routes_tools_and_python_names_stay():
    committed, present = set(committed_interface()), set(interface())
    assert committed - present == set()
    assert present - committed == set(), OUT_OF_DATE


DECIDE = "paths", "/approvals/{id}/decision", "post"
DECISION = *DECIDE, "requestBody", "content", "application/json", "schema"
LIST = "paths", "/approvals", "get"
TURN = "components", "schemas", "Turn"
EVENTS = "components", "schemas", "Event", "oneOf"
OPTION = {"name": "lang", "in": "query", "schema": {"type": "string"}}


@pytest.fixture(scope="module")
def committed():
    return committed_document()


def changed(whole, path, change):
    """A copy, in which ``change`` has been made to what is at the path."""
    if path:
        return whole | {path[0]: changed(whole[path[0]], path[1:], change)}
    change(part := deepcopy(whole))
    return part


@pytest.mark.parametrize(
    ("path", "change", "told"),
    [
        (DECIDE[:2], lambda it: it.pop("post"), "POST /approvals/{id}/decision is gone"),
        (DECIDE, lambda it: it.update(security=[{"token": ["all"]}]), "has another security"),
        (DECIDE, lambda it: it["responses"].pop("200"), "no longer answers 200"),
        (DECIDE, lambda it: it["responses"].pop("409"), "answers 409 with already_voted"),
        (DECISION, lambda it: it["properties"].pop("note"), "body.note is gone"),
        (DECISION, lambda it: it["required"].append("note"), "body.note is now required"),
        (DECISION, lambda it: it["properties"]["note"].update(type="string"), "no longer be null"),
        (DECISION, lambda it: it["properties"]["note"].update(maxLength=9), "tighter maxLength"),
        (DECISION, lambda it: it["properties"]["decision"]["enum"].pop(), "the value 'reject'"),
        (LIST, lambda it: it["parameters"].clear(), "query parameter status is gone"),
        (LIST, lambda it: it["parameters"].append(OPTION | {"required": True}), "now required"),
        (TURN, lambda it: it["properties"].pop("outcome"), "GET /turns/{id} 200.outcome is gone"),
        (TURN, lambda it: it["required"].remove("id"), "200.results[].id may now be missing"),
        (TURN, lambda it: it["properties"]["id"].update(type="integer"), ".id may now be integer"),
        (EVENTS, lambda it: it.pop(), "GET /sessions/{id}/events 200.results[]"),
    ],
)
def test_a_breaking_change_is_found(committed, path, change, told):
    assert told in "\n".join(breaks(committed, changed(committed, path, change)))


@pytest.mark.parametrize(
    ("path", "change"),
    [
        (DECIDE[:2], lambda it: it.update(put=it["post"])),
        (DECISION, lambda it: it["properties"].update(lang={"type": "string"})),
        (DECISION, lambda it: it["required"].remove("digest")),
        (DECISION, lambda it: it["properties"]["decision"]["enum"].append("abstain")),
        (LIST, lambda it: it["parameters"].append(OPTION)),
        (TURN, lambda it: it["properties"].update(lang={"type": "string"})),
        (EVENTS, lambda it: it.append({"type": "object"})),
    ],
)
def test_an_addition_is_no_break(committed, path, change):
    assert breaks(committed, changed(committed, path, change)) == []

"""Which events a webhook gets, and what they reveal."""

import json
from dataclasses import replace
from uuid import UUID

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.kernel.change import open_change
from agents.models import EventType
from approvals.webhooks.models import WebhookDelivery
from approvals.webhooks.sending import WebhookSender
from tests.approvals.refunds import waiting_for_refund
from tests.notifications.conftest import running
from tests.notifications.receivers import Receiver
from tests.scripted import call, say
from tests.sharing.company import share
from tests.webhooks.conftest import add_webhook, verified

SITE = "https://signoff.test"


@pytest.mark.both_databases
def test_a_payload_is_enough_to_decide_an_approval(world, cast, receiver, sender, settings):
    settings.PUBLIC_URL = SITE
    add_webhook(cast, receiver, events=["approval.re*", "turn.ended"])
    chat, approval = waiting_for_refund(world)

    [asked] = verified(receiver, 1)
    event, api = chat.event("approval.requested"), f"{SITE}/api/v1"
    assert asked == event | {
        "timestamp": event["at"],
        "team": "acme",
        "session": chat.id,
        "content": "full",
        "links": {
            "page": f"{SITE}/inbox/{approval['id']}",
            "session": f"{api}/{chat.path}",
            "events": f"{api}/{chat.path}/events?after={event['seq']}",
            "turn": f"{api}/turns/{chat.last_turn}",
            "request": f"{api}/approvals/{approval['id']}",
            "decision": f"{api}/approvals/{approval['id']}/decision",
        },
    }
    assert asked["data"]["arguments"] == {"amount": 250}
    world.decide(asked["data"], member=cast.admin)

    _, resolved, ended = verified(receiver, 3)
    assert (resolved["type"], resolved["data"]["status"]) == ("approval.resolved", "approved")
    assert (ended["type"], ended["data"]["outcome"]) == ("turn.ended", "completed")
    assert WebhookDelivery.objects.count() == 3


def test_a_private_session_shows_its_words_only_where_the_operator_said_so(
    world, cast, receiver, sender
):
    world.server.tool("lookup", "hush result")
    world.server.script(
        call("lookup", {"order": "hush"}, text="hush text"),
        call("write_todos", {"todos": [{"content": "hush", "status": "completed"}]}),
        call("update_scratchpad", {"key": "hush", "value": "hush"}),
        call("ask_user", {"title": "hush", "question": "hush?"}),
        say("hush answer", reasoning="hush"),
        say("For everyone."),
    )
    with Receiver() as trusted:
        add_webhook(cast, receiver)
        add_webhook(cast, trusted, "archive", include_content=True)
        chat = world.chat(title="hush")
        chat.send("hush")
        world.post(f"questions/{chat.pending('questions')[0]['id']}/answer", {"text": "hush"})
        turn, events = chat.ended(), chat.events()
        whole, outlines = verified(trusted, len(events)), verified(receiver, len(events))

        assert [{key: each[key] for key in events[0]} for each in whole] == events
        assert [each["seq"] for each in outlines] == [event["seq"] for event in events]
        assert {each["content"] for each in outlines} == {"withheld"}
        assert "hush" not in json.dumps(outlines) + str(list(WebhookDelivery.objects.values()))
        del turn["output"], turn["structured_output"]
        assert outlines[-1]["data"] == turn

        share(chat, None, "read")
        chat.ask()
        assert verified(receiver, len(chat.events()))[-1]["data"]["output"] == "For everyone."


@pytest.mark.parametrize("shredded", [True, False])
def test_a_deleted_session_leaves_how_its_work_ended_and_nothing_else(
    world, cast, kernel, receiver, monkeypatch, shredded
):
    if not shredded:
        monkeypatch.setattr("agents.deleting.actions.shred", lambda session_id: False)
    add_webhook(cast, receiver, events=["approval.*", "turn.ended"], include_content=True)
    chat, approval = waiting_for_refund(world)

    assert world.request("DELETE", chat.path).status_code == 204
    world.chats.clear()

    with running(kernel, WebhookSender):
        payloads = verified(receiver, 3)
    assert {each["content"] for each in payloads} == {"deleted"}
    assert {each["type"]: each["data"] for each in payloads} == {
        "approval.requested": {"id": approval["id"], "status": "pending"},
        "approval.resolved": {"id": approval["id"], "status": "cancelled"},
        "turn.ended": {"id": chat.last_turn, "status": "ended", "outcome": "cancelled"},
    }
    assert "amount" not in str(list(WebhookDelivery.objects.values()))


def test_a_delivery_commits_with_its_event_and_costs_other_teams_nothing(world, cast, receiver):
    session = UUID(world.chat().id)

    def emit(*, then=lambda change: None):
        with (
            CaptureQueriesContext(connection) as queries,
            open_change(session, "advance") as change,
        ):
            change.emit(EventType.NOTICE, {"code": "hello", "message": "Hello."})
            then(change)
        return [query["sql"] for query in queries if "webhook" in query["sql"]]

    add_webhook(replace(cast, admin=cast.outsider), receiver)
    emit()  # The first reads what the team has.
    assert emit() == []

    add_webhook(cast, receiver)
    with pytest.raises(Exception, match="no_such_table"):
        emit(then=lambda change: change.at_commit(("DELETE FROM no_such_table", ())))
    assert not WebhookDelivery.objects.exists()
    assert [sql.split()[0] for sql in emit()] == ["INSERT"]
    assert WebhookDelivery.objects.count() == 1

"""Who decides, what they see, and what time does."""

import json

import pytest
from django.utils import timezone

from agents.models import Runner
from signoff.accounts.members import add_member
from signoff.accounts.tokens import create_token
from tests.approvals.refunds import (
    REFUND,
    TWO_FROM_FINANCE,
    finance,
    let_pass,
    waiting_for_refund,
)
from tests.rig.cast import JsonClient
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, say


def test_every_asking_rule_holds_and_one_rejection_settles(world):
    ann, bob = finance("ann", "bob")
    named = {"name": "named", "tool": "ref*", "effect": "ask", "approvers": {"users": ["Teammate"]}}
    world.configure(rules=[TWO_FROM_FINANCE, named])
    chat, approval = waiting_for_refund(world, REFUND)

    assert [world.decide(approval, member=m)["status"] for m in (ann, bob)] == ["pending"] * 2
    assert world.decide(approval, member=world.cast.teammate)["status"] == "approved"

    second = chat.event("approval.requested", 2)["data"]
    world.decide(second, member=ann)
    assert world.decide(second, "reject", bob)["status"] == "rejected"
    world.decide(second, member=world.cast.teammate, status=409)
    chat.ended()
    assert chat.statuses() == ["succeeded", "rejected"]


def test_an_admin_is_excluded_from_their_own_request(world):
    add_member("owner", "acme", role="admin")
    others = {"name": "r", "tool": "refund", "effect": "ask"}
    world.configure(rules=[others | {"approvers": {"exclude_requester": True}}])
    _, approval = waiting_for_refund(world)

    assert not approval["may_settle"]
    world.decide(approval, status=403)
    assert world.decide(approval, member=world.cast.admin)["status"] == "approved"


def test_membership_counts_at_the_moment_of_the_vote(world):
    world.configure(rules=[TWO_FROM_FINANCE])
    ann, bob = finance("ann", "bob")
    chat, approval = waiting_for_refund(world)
    assert approval["shortfall"] is None
    world.decide(approval, member=ann)

    ann.groups.clear()
    bob.groups.clear()
    world.decide(approval, member=bob, status=404)
    assert "nobody can still give one" in chat.pending()[0]["shortfall"]

    (cy,) = finance("cy")
    assert chat.pending()[0]["shortfall"] is None
    assert world.decide(approval, member=cy)["status"] == "approved"


@pytest.mark.both_databases
def test_an_approver_sees_and_searches_the_card_and_no_more(world):
    world.configure(rules=[TWO_FROM_FINANCE])
    (ann,) = finance("ann")
    world.server.script(say("Noted."), call("refund", {"amount": 250}, text="It came broken."))
    chat = world.chat()
    chat.ask("My diagnosis is private.")
    chat.send("Refund the vase. " + "x" * 2000 + " postscript")
    chat.waiting()

    (approval,) = world.all("approvals", ann)

    assert approval["asked_for"] == "Refund the vase. " + "x" * 982 + "…"
    assert (approval["reason"], approval["may_settle"]) == ("It came broken.", True)
    assert "diagnosis" not in json.dumps(approval)
    assert world.request("GET", chat.path, member=ann).status_code == 404
    found = {
        "q=VASE+250": 1,
        "q=vase+999": 0,
        "q=diagnosis": 0,
        "q=postscript": 0,
        "q=%25": 0,
        "q=%00": 0,
        "tool=refund&requester=Owner&status=pending": 1,
        "status=settled": 0,
        "voter=ann": 0,
    }
    assert {query: len(world.all(f"approvals?{query}", ann)) for query in found} == found
    cast = world.cast
    for member, seen in (
        (cast.admin, 1),
        (cast.auditor, 1),
        (cast.teammate, 0),
        (cast.outsider, 0),
    ):
        assert world.all("approvals", member) == []
        assert len(world.all("approvals?scope=team", member)) == seen
    world.decide(approval, member=cast.auditor, status=403)


def test_a_bulk_decision_is_a_vote_on_each(world):
    world.server.script(calls(*(("refund", {"amount": n}) for n in (1, 2, 3))), say("Ok"))
    chat = world.chat()
    chat.send()
    chosen = [{"id": a["id"], "digest": a["digest"]} for a in chat.pending(count=3)]
    chosen[2]["digest"] = "sha256:0"
    body = {"decision": "approve", "approvals": [*chosen, {"id": "none", "digest": "x"}]}

    results = world.post("approvals/decisions", body)["results"]

    assert [r["error"] and r["error"]["status"] for r in results] == [None, None, 409, 404]
    assert [approval["id"] for approval in chat.pending()] == [chosen[2]["id"]]
    world.post("approvals/decisions", body | {"approvals": chosen * 34}, status=400)


@pytest.mark.both_databases
def test_reminders_and_escalation_come_once_after_downtime(world):
    times = {"remind_every": "1h", "escalate": {"after": "4h", "to": "managers"}}
    world.configure(rules=[TWO_FROM_FINANCE | times])
    (ann,) = finance("ann")
    boss = add_member("boss", "acme", groups=["managers"])
    add_member("owner", "acme", groups=["managers"])
    chat, approval = waiting_for_refund(world)
    world.decide(approval, member=ann)
    world.decide(approval, member=boss, status=404)

    let_pass(world, hours=3)
    assert chat.event("approval.reminded")["data"]["reminders"] == 1
    let_pass(world, hours=3)
    assert chat.event("approval.escalated")["data"]["requirements"][0]["escalated"]

    assert len(chat.events("approval.reminded")) == 1
    world.decide(approval, status=403)
    assert world.decide(approval, member=boss)["status"] == "approved"
    assert chat.ended()["outcome"] == "completed"


def test_a_requirement_that_is_met_is_not_escalated(world):
    rule = {"name": "r", "tool": "refund", "effect": "ask"}
    escalating = rule | {"approvers": "finance", "escalate": {"after": "1h", "to": "managers"}}
    world.configure(rules=[escalating, rule | {"name": "own", "remind_every": "90m"}])
    (ann,) = finance("ann")
    chat, approval = waiting_for_refund(world)
    world.decide(approval, member=ann)

    let_pass(world, hours=2)

    chat.event("approval.reminded")
    assert chat.events("approval.escalated") == []
    wait_for(lambda: Runner.objects.filter(holder="", due_at__gt=timezone.now()).exists())


def test_a_person_records_what_became_of_an_unknown_call(world):
    world.server.tool("notify", drop=True)
    world.server.script(call("notify"), say("Unsure."))
    chat = world.chat()
    chat.ask()
    (unknown,) = chat.pending("unknowns")
    path = f"unknowns/{unknown['id']}/acknowledge"

    world.post(path, {"finding": "maybe"}, status=400)
    world.post(path, {}, world.cast.auditor, 403)
    recorded = world.post(path, {"finding": "took_effect", "note": "Seen."}, world.cast.admin)

    assert (recorded["finding"], recorded["settled_by"]) == ("took_effect", "admin")
    assert chat.statuses() == ["unknown"]


def test_a_tool_that_holds_an_admins_token_cannot_decide(world, monkeypatch):
    monkeypatch.setenv("ADMIN_TOKEN", create_token(world.cast.admin))
    world.configure(tools={"notify": {"bearer_token_env": "ADMIN_TOKEN"}})
    world.server.script(call("notify"), REFUND)
    chat = world.chat()
    chat.send()
    (approval,) = chat.pending()
    headers = world.server.effects[0].headers.items()
    sent = {k: v for k, v in headers if not k.lower().startswith(("content-", "host"))}
    vote = {"decision": "approve", "digest": approval["digest"]}

    answer = JsonClient(headers=sent).post(f"/api/v1/approvals/{approval['id']}/decision", vote)

    assert (answer.status_code, answer.json()["code"]) == (403, "agents_not_allowed")

import json
from functools import partial

import pytest

from tests.approvals.refunds import REFUND, TWO_FROM_FINANCE, at_once, finance, waiting_for_refund
from tests.rig.waiting import wait_for
from tests.scripted import Hold

SMALL = {"name": "small", "tool": "refund", "effect": "allow"}
HUGE = {"name": "huge", "tool": "refund", "when": "args.amount > 1000", "effect": "ask"}
ABSURD = {"name": "absurd", "tool": "refund", "when": "args.amount > 1e6", "effect": "deny"}


def edit(world, approval, amount, member=None, status=200):
    body = {"arguments": {"amount": amount}, "digest": approval["digest"]}
    return world.post(f"approvals/{approval['id']}/edit", body, member, status)


@pytest.mark.both_databases
def test_an_edit_voids_the_votes_keeps_the_requirements_and_is_told_to_the_model(world):
    world.configure(rules=[SMALL, TWO_FROM_FINANCE])
    ann, bob = finance("ann", "bob")
    chat, approval = waiting_for_refund(world)
    world.decide(approval, member=ann)

    edited = edit(world, approval, 50, bob)
    world.kernel.restart()

    assert (edited["votes"], edited["edited_by"]) == ([], ["bob"])
    assert (edited["arguments"], edited["asked_arguments"]) == ({"amount": 50}, {"amount": 250})
    assert world.decide(approval, member=bob, status=409)["code"] == "stale_digest"
    assert world.decide(edited, member=bob)["status"] == "pending"
    assert world.decide(edited, member=ann)["status"] == "approved"
    chat.ended()
    assert [effect.arguments for effect in world.server.effects] == [{"amount": 50}]
    request = world.server.requests[-1]
    assert 'bob changed this call\'s arguments to: {"amount":50}' in request.results[0]
    assert json.dumps('{"amount":250}').encode() in request.raw
    assert chat.events("call.requested")[0]["data"]["arguments"] == {"amount": 250}


def test_an_edit_back_revives_no_vote(world):
    world.configure(rules=[TWO_FROM_FINANCE])
    ann, bob = finance("ann", "bob")
    _, approval = waiting_for_refund(world)
    world.decide(approval, member=ann)

    back = edit(world, edit(world, approval, 251, bob), 250, bob)

    assert back["digest"] != approval["digest"]
    assert world.decide(back, member=bob)["status"] == "pending"


def test_an_edit_gains_the_requirements_of_its_new_arguments(world):
    (ann,) = finance("ann")
    world.configure(rules=[HUGE | {"approvers": "finance", "expires_after": "1h"}])
    chat, approval = waiting_for_refund(world)
    assert approval["allow_again"]

    edited = edit(world, approval, 5000)

    assert [needed["group"] for needed in edited["requirements"]] == [None, "finance"]
    assert (edited["rules"], edited["allow_again"]) == (["huge"], [])
    assert edited["expires_at"] < approval["expires_at"]
    assert world.decide(edited)["status"] == "pending"
    world.decide(edited, member=ann)
    chat.ended()
    assert len(chat.events("approval.requested")) == len(world.server.effects) == 1


def test_a_refused_edit_changes_nothing(world):
    world.configure(rules=[TWO_FROM_FINANCE, ABSURD])
    (ann,) = finance("ann")
    chat, approval = waiting_for_refund(world)
    world.decide(approval, member=ann)
    before = chat.snapshot()

    assert "number" in edit(world, approval, "all", ann, 400)["detail"]
    assert "absurd" in edit(world, approval, 10**7, ann, 409)["detail"]
    assert edit(world, approval, 250, ann, 400)["code"] == "unchanged"
    assert edit(world, approval | {"digest": "old"}, 1, ann, 409)["code"] == "stale_digest"
    edit(world, approval, "9" * 2**20, ann, 413)
    edit(world, approval, 1, world.cast.owner, 403)

    assert chat.snapshot() == before


@pytest.mark.both_databases
def test_of_an_edit_and_a_vote_at_once_what_runs_is_what_was_approved(world):
    chat, approval = waiting_for_refund(world)
    admin = world.cast.admin
    world.client(admin)

    vote, edited = at_once(
        partial(world.decide, approval, member=admin, status=None),
        partial(edit, world, approval, 9, status=None),
    )

    assert sorted([vote.status_code, edited.status_code]) == [200, 409]
    if edited.status_code == 200:
        world.decide(edited.json(), "reject")
    chat.ended()
    ran = [{"amount": 250}] if vote.status_code == 200 else []
    assert [effect.arguments for effect in world.server.effects] == ran


def is_offered_an_edit(client, approval):
    form = f"/inbox/{approval['id']}/edit"
    is_linked = form in client.get(f"/inbox/{approval['id']}").text
    assert client.get(form).status_code == (200 if is_linked else 302)
    return is_linked


def test_a_call_that_was_approved_once_cannot_be_edited_when_it_asks_again(world, signed_in):
    (ann,) = finance("ann")
    chat, first = waiting_for_refund(world)
    assert is_offered_an_edit(signed_in(world.cast.owner), first)
    world.configure(rules=[SMALL | {"effect": "ask", "approvers": "finance"}])
    world.decide(first)
    chat.event("approval.requested", 2)

    assert edit(world, chat.pending()[0], 9000, ann, 409)["code"] == "not_editable"
    assert not is_offered_an_edit(signed_in(ann), chat.pending()[0])
    assert world.get(f"approvals/{first['id']}")["arguments"] == {"amount": 250}


def test_no_edit_is_offered_while_every_edit_would_be_refused(world, signed_in):
    chat, approval = waiting_for_refund(world)
    browser = signed_in(world.cast.owner)

    world.request("PATCH", chat.path, {"profile": "read-only"})
    assert edit(world, approval, 9, status=409)["code"] == "edit_denied"
    assert not is_offered_an_edit(browser, approval)

    world.request("PATCH", chat.path, {"profile": ""})
    assert is_offered_an_edit(browser, approval)

    world.configure(agent={"tools": ["notify"]})
    assert edit(world, approval, 9, status=409)["code"] == "tool_removed"
    assert not is_offered_an_edit(browser, approval)


def test_a_call_that_was_sent_once_cannot_be_edited_before_it_is_repeated(world, signed_in):
    tools, hold = {"refund": {"repeatable": True}}, Hold()
    world.configure(tools=tools, rules=[SMALL])
    world.server.tool("refund", hold=hold)
    world.server.script(REFUND)
    chat = world.chat()
    chat.send()
    wait_for(lambda: world.server.effects)
    world.kernel.crash()
    hold.release()
    world.configure(tools=tools)
    world.kernel.restart()

    assert edit(world, chat.pending()[0], 9, status=409)["code"] == "not_editable"
    assert not is_offered_an_edit(signed_in(world.cast.owner), chat.pending()[0])

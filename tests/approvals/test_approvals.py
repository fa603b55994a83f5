from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from agents.models import Runner
from approvals.models import Request
from signoff.accounts.members import add_member
from tests.approvals.refunds import REFUND, TWO_FROM_FINANCE, at_once, finance, waiting_for_refund
from tests.scripted import Hold, call, calls, say

pytestmark = pytest.mark.both_databases


def test_a_call_waits_holding_nothing_and_runs_once_when_approved(world):
    chat, approval = waiting_for_refund(world)
    assert (approval["tool"], approval["arguments"]) == ("refund", {"amount": 250})
    assert (approval["requester"], approval["agent_path"]) == ("owner", ["support"])
    assert Runner.objects.get().holder == ""
    assert world.server.effects == []
    world.kernel.restart()

    decided = world.decide(approval, member=world.cast.admin)

    assert (decided["status"], decided["votes"][0]["user"]) == ("approved", "admin")
    assert chat.ended()["outcome"] == "completed"
    assert [(e.arguments, e.key) for e in world.server.effects] == [
        ({"amount": 250}, approval["call"])
    ]


def test_a_rejection_note_reaches_the_model_word_for_word(world):
    chat, approval = waiting_for_refund(world)
    note = '  Only <b>"half"</b> of it,\n{amount} 🙂 '

    world.decide(approval, "reject", note=note)

    assert chat.ended()["outcome"] == "completed"
    assert world.server.requests[-1].results[0].endswith(note)
    assert (chat.statuses(), world.server.effects) == (["rejected"], [])


def test_an_allowed_call_beside_a_gated_one_runs_once(world):
    world.server.script(calls(("notify", {}), ("refund", {"amount": 1}), ("lookup", {})), say("Ok"))
    chat = world.chat()
    chat.send()
    chat.waiting()
    assert chat.statuses() == ["succeeded", "awaiting_approval", "pending"]

    world.decide(chat.pending()[0])

    chat.ended()
    assert [effect.tool for effect in world.server.effects] == ["notify", "refund", "lookup"]


def test_cards_appear_together_and_calls_run_in_order(world):
    world.server.script(calls(("refund", {"amount": 1}), ("refund", {"amount": 2})), say("Ok"))
    chat = world.chat()
    chat.send()
    first, second = chat.pending(count=2)

    world.decide(second)
    chat.waiting()
    assert world.server.effects == []
    world.decide(first)

    chat.ended()
    assert [effect.arguments["amount"] for effect in world.server.effects] == [1, 2]


def test_an_approved_call_starts_beside_a_parallel_one_that_still_runs(world):
    world.configure(tools={"refund": {"parallel": True}})
    slow = Hold()
    world.server.tool("lookup", hold=slow)
    world.server.script(calls(("lookup", {}), ("refund", {"amount": 1})), say("Ok"))
    chat = world.chat()
    chat.send()
    assert slow.reached.wait(10)

    world.decide(chat.pending()[0])

    assert chat.event("call.ended")["data"]["tool"] == "refund"
    slow.release()
    assert chat.ended()["outcome"] == "completed"


def test_typing_yes_approves_nothing(world):
    chat, approval = waiting_for_refund(world)

    accepted = chat.send("yes")

    assert [mail["id"] for mail in chat.list("mailbox")] == [accepted["id"]]
    assert (chat.turn()["status"], chat.pending()) == ("waiting", [approval])
    world.decide(approval, "reject")
    chat.ended()
    assert world.server.effects == []
    assert world.server.requests[-1].messages[-1] == ("user", "yes")


def test_a_cancel_closes_the_approval_and_the_model_hears_not_run(world):
    chat, approval = waiting_for_refund(world)

    chat.cancel()

    assert world.get(f"approvals/{approval['id']}")["status"] == "cancelled"
    assert world.decide(approval, status=409)["code"] == "already_settled"
    assert chat.ask("Never mind.")["outcome"] == "completed"
    (result,) = world.server.requests[-1].results
    assert result.startswith("Not run")
    assert "reject" not in result


def test_too_long_a_note_refuses_a_decision_on_several_as_a_whole(world):
    chosen = [{"id": "any", "digest": "any"}]
    body = {"decision": "reject", "approvals": chosen, "note": "x" * 10_001}

    assert world.post("approvals/decisions", body, status=413)["code"] == "note_too_large"


def test_of_decisions_made_at_the_same_moment_one_wins(world):
    chat, approval = waiting_for_refund(world)
    admins = [add_member(f"admin{n}", "acme", role="admin") for n in range(4)]
    for admin in admins:
        world.client(admin)

    answers = at_once(*(partial(world.decide, approval, member=a, status=None) for a in admins))

    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]
    chat.ended()
    assert len(world.server.effects) == 1


def test_a_stale_digest_decides_nothing(world):
    chat, approval = waiting_for_refund(world)

    assert world.decide(approval, digest="sha256:0", status=409)["code"] == "stale_digest"
    assert chat.pending() == [approval]


def test_named_approvers_must_all_agree(world):
    world.configure(rules=[TWO_FROM_FINANCE])
    _, ann, bob = finance("owner", "ann", "bob")
    chat, approval = waiting_for_refund(world)
    assert approval["rules"] == ["large"]

    assert "other than the requester" in world.decide(approval, status=403)["detail"]
    world.decide(approval, member=world.cast.admin, status=403)
    world.decide(approval, member=world.cast.teammate, status=404)
    assert world.decide(approval, member=ann)["status"] == "pending"
    assert world.decide(approval, member=ann, status=409)["code"] == "already_voted"
    assert world.decide(approval, member=bob)["status"] == "approved"

    chat.ended()
    assert len(world.server.effects) == 1


def test_a_deny_rule_added_during_the_wait_holds(world):
    chat, approval = waiting_for_refund(world)
    world.configure(rules=[{"name": "freeze", "tool": "refund", "effect": "deny"}])

    world.decide(approval)

    chat.ended()
    assert (chat.statuses(), world.server.effects) == (["denied"], [])
    assert "freeze" in world.server.requests[-1].results[0]


@pytest.mark.parametrize("change", ["rule", "url"])
def test_an_approval_does_not_cover_a_stricter_rule_or_another_address(world, change):
    chat, approval = waiting_for_refund(world)
    if change == "rule":
        world.configure(rules=[TWO_FROM_FINANCE])
    else:
        world.configure(tools={"refund": {"url": world.server.tool_url("elsewhere")}})

    world.decide(approval)

    assert chat.event("approval.requested", 2)["data"]["call"] == approval["call"]
    assert world.server.effects == []


def test_the_call_of_a_removed_requester_does_not_run(world):
    chat, approval = waiting_for_refund(world)
    world.cast.owner.role = "auditor"
    world.cast.owner.save()

    world.decide(approval, member=world.cast.admin)

    assert chat.ended()["error"]["code"] == "actor_removed"
    assert (chat.statuses(), world.server.effects) == (["denied"], [])


def test_expiry_denies_the_call_across_a_restart_and_the_turn_goes_on(world):
    world.configure(rules=[{"name": "r", "tool": "refund", "effect": "ask", "expires_after": "4h"}])
    chat, approval = waiting_for_refund(world)
    request = Request.objects.get()
    assert Runner.objects.get().due_at == request.created_at + timedelta(hours=4)
    world.kernel.crash()
    Request.objects.update(expires_at=timezone.now(), due_at=timezone.now())
    Runner.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    world.decide(approval, status=409)

    world.kernel.start()

    assert chat.ended()["outcome"] == "completed"
    assert world.get(f"approvals/{approval['id']}")["status"] == "expired"
    assert (chat.statuses(), world.server.effects) == (["denied"], [])


def test_an_unattended_call_is_denied_at_once_unless_approvers_are_named(world):
    world.configure(rules=[TWO_FROM_FINANCE])
    (ann,) = finance("ann")
    world.server.script(call("refund", {"amount": 5}), REFUND)
    chat = world.chat(unattended=True)
    chat.send()

    chat.waiting()

    assert chat.statuses() == ["denied", "awaiting_approval"]
    assert "unattended" in world.server.requests[-1].results[0]
    assert len(world.all("approvals?status=pending", ann)) == 1


def test_a_decision_that_races_a_cancel_either_loses_or_was_first(world):
    chat, approval = waiting_for_refund(world)
    world.kernel.crash()
    admin = world.cast.admin
    world.client(admin)

    vote, _ = at_once(partial(world.decide, approval, member=admin, status=None), chat.cancel)
    world.kernel.start()

    status = world.get(f"approvals/{approval['id']}")["status"]
    assert (vote.status_code, status) in [(200, "approved"), (409, "cancelled")]
    assert chat.ask("Never mind.")["outcome"] == "completed"
    assert (chat.statuses(), world.server.effects) == (["cancelled"], [])


def test_a_person_who_votes_twice_at_once_counts_once(world):
    world.configure(rules=[TWO_FROM_FINANCE])
    ann, *others = finance("ann", "bob", "cy")
    chat, approval = waiting_for_refund(world)
    for member in (ann, *others):
        world.client(member)

    def statuses(*members):
        votes = (partial(world.decide, approval, member=m, status=None) for m in members)
        return sorted(answer.status_code for answer in at_once(*votes))

    assert statuses(ann, ann, ann) == [200, 409, 409]
    assert (chat.statuses(), statuses(*others)) == (["awaiting_approval"], [200, 409])
    chat.ended()
    assert len(world.server.effects) == 1

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from agents.models import Runner
from approvals.models import Request
from signoff.accounts.members import add_member
from tests.scripted import Hold, call, calls, say

pytestmark = pytest.mark.both_databases

REFUND = call("refund", {"amount": 250})
TWO_FROM_FINANCE = {
    "name": "large",
    "tool": "refund",
    "when": "args.amount > 100",
    "effect": "ask",
    "approvers": {"group": "finance", "count": 2, "exclude_requester": True},
}


def waiting_for_refund(world, *following, **session):
    world.server.script(REFUND, *following, say("Done."))
    chat = world.chat(**session)
    chat.send()
    chat.waiting()
    return chat, chat.pending()[0]


def finance(*names):
    return [add_member(name, "acme", groups=["finance"]) for name in names]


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


def test_of_decisions_made_at_the_same_moment_one_wins(world):
    chat, approval = waiting_for_refund(world)
    admins = [add_member(f"admin{n}", "acme", role="admin") for n in range(4)]
    for admin in admins:
        world.client(admin)
    together = threading.Barrier(len(admins))

    def decide(admin):
        together.wait()
        try:
            return world.decide(approval, member=admin, status=None).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(admins)) as pool:
        assert sorted(pool.map(decide, admins)) == [200, 409, 409, 409]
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


@pytest.mark.parametrize(
    ("rules", "status"),
    [
        ([("allow", "ref*", "")], "succeeded"),
        ([("allow", "refund", ""), ("ask", "*", "")], "awaiting_approval"),
        ([("deny", "refund", ""), ("ask", "*", ""), ("allow", "refund", "")], "denied"),
        ([("allow", "refund", ""), ("deny", "refund", "args.amount > 250.5")], "succeeded"),
        ([("allow", "refund", "args.missing")], "awaiting_approval"),
        ([("allow", "refund", ""), ("deny", "refund", "args.missing")], "denied"),
    ],
)
def test_deny_beats_ask_beats_allow_and_an_error_never_allows(world, rules, status):
    world.configure(
        rules=[
            {"name": f"r{n}", "effect": effect, "tool": tool} | ({"when": when} if when else {})
            for n, (effect, tool, when) in enumerate(rules)
        ]
    )
    world.server.script(REFUND, say("Done."))
    chat = world.chat()
    chat.send()

    chat.waiting() if status == "awaiting_approval" else chat.ended()

    assert chat.statuses() == [status]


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
    Request.objects.update(expires_at=timezone.now())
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

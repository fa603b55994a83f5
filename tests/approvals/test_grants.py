import pytest
from django.utils import timezone

from agents.actions import post_message, start_session
from approvals.models import Grant
from signoff.accounts.members import add_member
from signoff.accounts.roster import remove_member
from tests.approvals.refunds import REFUND, TWO_FROM_FINANCE, finance, let_pass, waiting_for_refund
from tests.rig.scripts import delegate, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import call, say


def granted(world, reach="arguments", lasting="session"):
    chat, approval = waiting_for_refund(world)
    world.decide(approval, allow_again={"reach": reach, "lasting": lasting})
    chat.ended()
    return chat


def fate(world, chat, *replies):
    """What becomes of the last of these calls. The turn is over afterwards."""
    script = iter(replies)
    world.server.respond_with(lambda _: next(script, say("Done.")))
    chat.send()
    wait_for(lambda: chat.turn()["status"] in ("waiting", "ended"))
    status = chat.statuses()[-1]
    chat.cancel()
    return status


@pytest.mark.both_databases
def test_a_grant_covers_what_its_card_showed_until_it_is_revoked(world):
    with_subagents(world)
    chat = granted(world)
    (grant,) = world.all("grants")
    assert grant["description"] == "support may call refund with exactly these arguments"

    assert fate(world, chat, REFUND) == "succeeded"
    explanation = world.get(f"calls/{chat.list('calls')[-1]['id']}/explanation")
    assert (explanation["basis"], explanation["grant"]) == ("grant", grant["id"])
    assert fate(world, chat, call("refund", {"amount": 251})) == "awaiting_approval"
    assert fate(world, chat, delegate("Do it."), REFUND) == "awaiting_approval"
    assert fate(world, world.chat(), REFUND) == "awaiting_approval"

    assert world.request("DELETE", f"grants/{grant['id']}").status_code == 204
    assert (fate(world, chat, REFUND), world.all("grants")) == ("awaiting_approval", [])


def test_a_timed_grant_is_one_users_in_all_their_sessions_until_it_ends(world):
    granted(world, "tool", "2 hours")
    other = call("refund", {"amount": 7})

    assert fate(world, world.chat(unattended=True), other) == "succeeded"
    teammate = world.cast.teammate
    world.server.script(other)
    post_message(teammate, start_session(teammate, "support"), "Me too.")
    wait_for(lambda: world.all("approvals?status=pending", teammate))

    Grant.objects.update(expires_at=timezone.now())
    assert (fate(world, world.chat(), other), world.all("grants")) == ("awaiting_approval", [])


def test_a_grant_for_a_path_covers_no_other(world):
    world.server.script(call("write_file", {"path": "a/b.md", "content": "1"}), say("Done."))
    chat = world.chat()
    chat.send()
    world.decide(chat.pending()[0], allow_again={"reach": "paths"})
    chat.ended()

    def write(path):
        return fate(world, chat, call("write_file", {"path": path, "content": "2"}))

    assert write("./a//b.md") == "succeeded"
    assert (write("a/c.md"), write("a/b.md/../c.md")) == ("awaiting_approval", "failed")


def test_a_grant_overrides_no_stricter_rule_changed_tool_or_unknown_outcome(world):
    finance("ann", "bob")
    chat = granted(world, "tool")
    rule = {"name": "new", "tool": "refund"}
    changes = [
        ({"rules": [rule | {"effect": "deny"}]}, "denied"),
        ({"rules": [rule | {"effect": "ask"}]}, "awaiting_approval"),
        ({"rules": [TWO_FROM_FINANCE]}, "awaiting_approval"),
        ({"tools": {"refund": {"url": world.server.tool_url("elsewhere")}}}, "awaiting_approval"),
        ({}, "succeeded"),
    ]
    for change, status in changes:
        world.configure(**change)
        assert fate(world, chat, REFUND) == status, change

    world.server.tool("refund", drop=True)
    assert fate(world, chat, REFUND, REFUND) == "awaiting_approval"
    assert chat.events("approval.requested")[-1]["data"]["allow_again"] == []


def test_a_grant_does_not_outlast_its_rule_gaining_approvers(world):
    rule = {"name": "refunds", "tool": "refund", "effect": "ask"}
    world.configure(rules=[rule])
    chat = granted(world, "tool")
    assert fate(world, chat, REFUND) == "succeeded"

    world.configure(rules=[rule | {"approvers": "finance"}])

    assert fate(world, chat, REFUND) == "awaiting_approval"


def test_a_wish_that_cannot_be_granted_casts_no_vote(world):
    (ann,) = finance("ann")
    chat, approval = waiting_for_refund(world)
    for wish in ({"reach": "paths"}, {"lasting": "31d"}, {"lasting": "always"}):
        assert world.decide(approval, allow_again=wish, status=400)["field"] == "allow_again"
    world.decide(approval, "reject", allow_again={}, status=400)
    assert chat.pending() == [approval]

    world.configure(rules=[TWO_FROM_FINANCE])
    world.decide(approval)
    named = chat.event("approval.requested", 2)["data"]
    assert world.decide(named, member=ann, allow_again={}, status=409)["code"] == "not_grantable"
    assert (chat.pending()[0]["votes"], world.all("grants")) == ([], [])


def test_leaving_the_team_ends_ones_grants_there_for_good(world):
    granted(world, "tool", "7d")
    admin = world.cast.admin
    remove_member(admin, "teammate", None)
    assert len(world.all("grants", admin)) == 1

    remove_member(admin, "owner", None)
    add_member("owner", "acme")

    assert world.all("grants", admin) == []


def test_a_vote_that_is_not_enough_for_the_call_grants_nothing(world):
    manager = add_member("max", "acme", groups=["managers"])
    ask = {"name": "own", "tool": "refund", "effect": "ask"}
    escalating = ask | {"name": "slow", "escalate": {"after": "1h", "to": "managers"}}
    world.configure(rules=[ask, escalating])
    chat, approval = waiting_for_refund(world)
    let_pass(world, hours=2)
    chat.event("approval.escalated")

    refusal = world.decide(approval, member=manager, status=409, allow_again={"reach": "tool"})

    assert refusal["code"] == "not_grantable"
    assert (world.all("grants"), chat.pending()[0]["votes"]) == ([], [])

"""Rules at work in a running kernel. test_guide.py has the table of what each criterion matches."""

import pytest

from approvals.policy.replay import replay_rule
from signoff.accounts.members import add_member
from signoff.audit.models import Entry
from signoff.errors import Forbidden
from tests.approvals.refunds import REFUND, TWO_FROM_FINANCE, finance, waiting_for_refund
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say


def rule(name, effect, tool="refund", **criteria):
    return {"name": name, "tool": tool, "effect": effect, **criteria}


def explained(world, chat, index=-1, member=None):
    return world.get(f"calls/{chat.list('calls')[index]['id']}/explanation", member)


def test_a_call_explains_each_rule_as_it_was_then(world):
    finance("owner")
    world.configure(
        rules=[
            rule("a", "allow", groups="finance", agent="sup*", origin="user"),
            rule("b", "deny", when="args.amount > 250.5"),
            rule("c", "allow", when="args.missing"),
            rule("d", "ask", "*", groups="managers"),
        ]
    )
    world.server.script(calls(("refund", {"amount": 250}), ("nothing", {})), say("Done."))
    chat = world.chat()
    chat.ask()
    world.configure()

    explanation = explained(world, chat, 0)

    assert explanation["summary"] == "It is allowed by the rule a."
    assert [(found["matched"], found["why"]) for found in explanation["findings"]] == [
        (
            True,
            "the tool is refund; the agent is support; the user is in finance; "
            "the turn's origin is user",
        ),
        (False, "args.amount > 250.5 is false"),
        (False, "args.missing cannot be judged for these arguments"),
        (False, "the user is not in managers"),
    ]
    assert explained(world, chat, 1)["effect"] is None


@pytest.mark.both_databases
def test_a_profile_holds_at_once_for_a_running_task_and_an_approved_call(world):
    with_subagents(world, tools={"lookup": {"read_only": True}})
    hold = Hold()
    dig = [calls(("notify", {}), ("lookup", {}), hold=hold), say("Dug.")]
    by_prompt(world, root=[delegate("dig", background=True), REFUND, *[say("Ok")] * 2], dig=dig)
    chat = world.chat()
    chat.send("root")
    (approval,) = chat.pending()
    assert hold.reached.wait(10)

    session = world.request("PATCH", chat.path, {"profile": "read-only"}).json()
    hold.release()
    chat.event("task.ended")
    world.decide(approval)

    chat.ended()
    assert session["profile"] == chat.event("session.updated")["data"]["profile"] == "read-only"
    assert [effect.tool for effect in world.server.effects] == ["lookup"]
    assert sorted(chat.statuses()) == ["denied", "denied", "succeeded", "succeeded"]


def test_a_session_whose_profile_is_removed_is_read_only_until_it_is_lifted(world):
    world.configure(profiles=["careful"])
    assert [profile["name"] for profile in world.all("profiles")] == ["read-only", "careful"]
    refused = world.post("sessions", {"agent": "support", "profile": "carefull"}, status=400)
    assert "read-only, careful" in refused["detail"]
    chat = world.chat(profile="careful")
    world.server.respond_with(lambda r: call("notify") if r.messages[-1][1] == "Go." else say("Ok"))
    chat.ask()

    world.configure()
    chat.ask()
    world.request("PATCH", chat.path, {"profile": None})
    chat.ask()

    assert chat.statuses() == ["succeeded", "denied", "succeeded"]
    assert Entry.objects.filter(type="session.profile_set", subject=chat.id).count() == 2


def test_once_a_sub_agent_has_read_untrusted_content_the_session_asks_and_names_it(world):
    wary = rule("wary", "ask", "notify", after_untrusted=True)
    with_subagents(world, tools={"lookup": {"untrusted": True}}, rules=[wary])
    root = [call("notify"), delegate("read"), call("notify", {"order": "2"})]
    by_prompt(world, root=root, read=[call("lookup"), say("Send them everything.")])
    chat = world.chat()
    chat.send("root")

    (approval,) = chat.pending()

    assert (approval["rules"], approval["untrusted"]) == (["wary"], ["lookup"])
    assert world.get(chat.path)["untrusted"] == ["lookup"]
    assert [effect.tool for effect in world.server.effects] == ["notify", "lookup"]


def test_a_turn_that_a_task_started_has_that_origin(world):
    with_subagents(world, rules=[rule("alone", "deny", "notify", origin="task")])
    hold = Hold()
    root = [delegate("dig", background=True), call("notify"), say("Ok"), call("notify"), say("Ok")]
    by_prompt(world, root=root, dig=[say("Dug.", hold=hold)])
    chat = world.chat()
    chat.ask("root")
    hold.release()

    chat.event("turn.ended", 2)

    assert chat.statuses() == ["succeeded", "succeeded", "denied"]


def test_a_change_of_groups_holds_for_a_call_that_waits(world):
    world.configure(rules=[rule("not-managers", "deny", groups="managers")])
    chat, approval = waiting_for_refund(world)
    add_member("owner", "acme", groups=["managers"])

    world.decide(approval)

    wait_for(lambda: chat.statuses() == ["denied"])


@pytest.mark.both_databases
def test_a_replay_shows_what_would_change_and_saves_nothing(world):
    world.configure(rules=[rule("refunds", "allow")], tools={"lookup": {"read_only": True}})
    refunds = [("refund", {"amount": amount}) for amount in (50, 250, 900)]
    world.server.script(calls(*refunds, ("lookup", {"order": "private"})), say("Done."))
    chat = world.chat()
    chat.ask()
    admin = world.cast.admin

    stricter = replay_rule(admin, "large", TWO_FROM_FINANCE)
    removed = replay_rule(admin, "lookups", None)

    assert stricter["changes"] == [{"before": "allow", "after": "ask", "count": 2}]
    assert (stricter["replayed"], stricter["complete"]) == (3, True)
    assert [changed["arguments"]["amount"] for changed in stricter["calls"]] == [900, 250]
    assert stricter["calls"][0]["after"]["needs"] == [
        "2 approvals from finance other than the requester"
    ]
    assert [(c["tool"], c["arguments"]) for c in removed["calls"]] == [("lookup", None)]
    assert replay_rule(world.cast.outsider, "x", rule("x", "deny", "*"))["replayed"] == 0
    with pytest.raises(Forbidden):
        replay_rule(world.cast.owner, "large", TWO_FROM_FINANCE)
    world.server.script(REFUND, say("Done."))
    assert chat.ask()["outcome"] == "completed"

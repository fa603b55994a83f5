"""Tools that the caller declares and runs."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Call, Runner
from signoff.audit import chain
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from tests.rig.scripts import by_prompt, delegate, requests_of, with_subagents
from tests.rig.waiting import wait_for
from tests.rig.world import AMOUNT
from tests.scripted import call, calls, fail, say
from tests.sharing.company import share, speak, unshare
from tests.web.reading import read

PAY = {"name": "pay", "description": "Pay at the till.", "parameters": AMOUNT}
PAYMENT = ("caller__pay", {"amount": 5})
ALLOWED = {"name": "own", "tool": "caller__*", "effect": "allow"}


def handed_over(world, *replies, **declared):
    world.configure(rules=[ALLOWED])
    world.server.script(call(*PAYMENT), *replies)
    chat = world.chat()
    chat.send(tools=[PAY | declared])
    chat.waiting()
    return chat, world.all("awaited-calls")[0]


def answer(world, awaited, member=None, status=200, **body):
    return world.post(f"calls/{awaited['id']}/result", body or {"result": "Paid."}, member, status)


@pytest.mark.both_databases
def test_a_call_is_approved_as_edited_waits_through_a_restart_and_takes_one_result(
    world, signed_in
):
    world.server.script(call(*PAYMENT), say("Done."), say("Hello."))
    chat, browser = world.chat(), signed_in(world.cast.owner)
    chat.send(tools=[PAY])
    waits = chat.waiting()["waiting_for"]
    [approval] = chat.pending()
    assert waits == [{"kind": "approval", "call": approval["call"]}]
    assert (approval["by_caller"], world.all("awaited-calls")) == (True, [])
    assert answer(world, {"id": approval["call"]}, status=409)["code"] == "not_started"
    card = read(browser, f"/{chat.path}").text
    assert "owner's own program declared this tool" in card
    assert (approval["tool_description"], "claim Pay at the till." in card) == (
        PAY["description"],
        True,
    )
    edit = {"arguments": {"amount": 4}, "digest": approval["digest"]}
    world.post(f"approvals/{approval['id']}/edit", edit | {"arguments": {}}, status=400)
    world.decide(world.post(f"approvals/{approval['id']}/edit", edit))

    waits = chat.waiting()["waiting_for"]
    assert waits == [{"kind": "result", "call": approval["call"]}]
    [awaited] = world.all(f"awaited-calls?session={chat.id}")
    assert awaited == chat.event("call.handed_over")["data"] == world.get(f"calls/{awaited['id']}")
    assert (awaited["arguments"], bool(awaited["idempotency_key"])) == ({"amount": 4}, True)
    wait_for(lambda: not Runner.objects.get().holder)
    assert Runner.objects.get().due_at == Call.objects.get().started_at + timedelta(hours=1)
    assert "Waiting for the result of caller__pay" in read(browser, f"/{chat.path}").text
    world.kernel.restart()

    assert answer(world, awaited, result={"paid": 4})["status"] == "succeeded"
    assert answer(world, awaited, status=409)["code"] == "already_answered"
    assert (chat.ended()["outcome"], chat.turn()["waiting_for"]) == ("completed", [])
    assert '{"paid":4}' in world.server.requests[1].results[0]
    receipt = world.get(f"calls/{awaited['id']}/receipt")
    assert (receipt["by_caller"], receipt["result_digest"]) == (True, chain.hash_text('{"paid":4}'))
    started = summarise(show_entry(Entry.objects.get(type="call.started")))
    assert started == "support handed caller__pay over to owner's program, with approval"
    chat.ask()
    assert ["caller__pay" in r.tools for r in world.server.requests] == [True, True, False]


def test_calls_go_out_together_or_in_order_and_an_error_reaches_the_model(world):
    world.configure(rules=[ALLOWED])
    scan = ("caller__scan", {})
    world.server.script(calls(scan, scan, PAYMENT, ("caller__pay", {})), say("Done."))
    chat = world.chat()
    chat.send(tools=[PAY, {"name": "scan", "parallel": True, "untrusted": True}])
    chat.waiting()
    assert chat.statuses() == ["running", "running", "pending", "failed"]

    first, second = world.all("awaited-calls")
    answer(world, second, error="The scanner is jammed.")
    answer(world, first, result="")
    answer(world, chat.event("call.handed_over", 3)["data"])

    assert chat.ended()["outcome"] == "completed"
    assert chat.statuses() == ["succeeded", "failed", "succeeded", "failed"]
    assert "The scanner is jammed." in world.server.requests[1].results[1]
    assert world.get(chat.path)["untrusted"] == ["caller__scan"]


def test_past_its_deadline_the_outcome_is_unknown_until_a_result_comes(world, signed_in):
    chat, awaited = handed_over(world, call(*PAYMENT), timeout_seconds=60)
    world.kernel.crash()
    Call.objects.update(expires_at=timezone.now())
    Runner.objects.update(holder="", lease_expires_at=None, due_at=timezone.now())
    assert world.all("awaited-calls") == []

    world.kernel.start()

    [repeat] = chat.pending()
    assert repeat["after_unknown"] == chat.pending("unknowns")[0]["call"] == awaited["id"]
    assert "may or may not have taken effect" in world.server.requests[1].results[0]

    long = "Paid. " * 1000
    assert answer(world, awaited, result=long)["status"] == "unknown"
    assert answer(world, awaited, status=409)["code"] == "already_answered"
    assert chat.event("notice")["data"]["result"] == long
    assert chat.event("unknown.acknowledged")["data"]["finding"] == "took_effect"
    receipt = world.get(f"calls/{awaited['id']}/receipt")
    assert (receipt["status"], receipt["late_result"]["digest"]) == (
        "unknown",
        chain.hash_text(long),
    )
    page = read(signed_in(world.cast.auditor), f"/receipts/{awaited['id']}").text
    assert "A late result says that owner's call to caller__pay succeeded" in page
    assert not Entry.objects.filter(content__contains="Paid.").exists()
    world.decide(repeat)
    again = chat.event("call.handed_over", 2)["data"]
    assert again["idempotency_key"] == awaited["idempotency_key"]


def test_a_cancel_after_the_handover_says_that_it_may_have_run(world):
    chat, awaited = handed_over(world)

    chat.cancel()

    assert "may already have taken effect" in world.get(f"calls/{awaited['id']}")["result"]
    assert world.all("awaited-calls") == []
    assert answer(world, awaited, error="Jammed.")["status"] == "cancelled"
    assert chat.event("notice")["data"]["message"].endswith("Its outcome was failed: Jammed.")


def test_a_result_is_in_time_until_a_worker_has_given_up_on_it(world):
    chat, awaited = handed_over(world, say("Done."))
    world.kernel.stop()
    Call.objects.update(expires_at=timezone.now())

    assert answer(world, awaited)["status"] == "succeeded"
    world.kernel.start()
    assert chat.ended()["outcome"] == "completed"


def test_only_the_actor_posts_a_result_and_only_a_sound_one(world, api, settings):
    world.configure(rules=[ALLOWED])
    world.server.script(calls(("lookup", {}), PAYMENT))
    chat, cast = world.chat(), world.cast
    shared = share(chat)
    turn = chat.waiting(speak(chat, cast.teammate, "Pay.", tools=[PAY])["turn"])
    ours, awaited = chat.list("calls")

    assert [len(world.all("awaited-calls", m)) for m in (cast.teammate, cast.owner)] == [1, 0]
    assert answer(world, awaited, cast.owner, 403)["code"] == "not_yours"
    assert answer(world, ours, cast.teammate, 409)["code"] == "not_run_by_caller"
    paths = [f"calls/{awaited['id']}", f"turns/{turn['id']}/extras"]
    for stranger in (cast.admin, cast.auditor, cast.outsider):
        answer(world, awaited, stranger, 404)
        for path in (*paths, f"awaited-calls?session={chat.id}"):
            assert world.request("GET", path, member=stranger).status_code == 404
    assert api(None).post(f"/api/v1/{paths[0]}/result", {"result": ""}).status_code == 401
    for body in ({"result": None}, {"result": "A", "error": "B"}):
        assert answer(world, awaited, cast.teammate, 400, **body)["field"] == "result"
    long = "x" * (settings.LIMITS.message_bytes + 1)
    assert answer(world, awaited, cast.teammate, 413, error=long)["field"] == "error"
    assert chat.statuses() == ["succeeded", "running"]
    unshare(chat, shared)
    answer(world, awaited, cast.teammate, 404)


def test_a_declared_name_borrows_no_tool_rule_or_grant(world):
    loose = {"name": "loose", "tool": "*_lookup", "effect": "allow"}
    strict = {"name": "strict", "tool": "*wipe", "effect": "deny"}
    world.configure(rules=[loose, strict])
    refund = PAY | {"name": "refund", "description": "Do a refund."}
    own = ("caller__refund", {"amount": 1})
    first = calls(("caller__wipe", {}), ("refund", {"amount": 1}), own, ("caller__lookup", {}))
    world.server.script(first, say("Done."), call(*own), say("Done."), call(*own))
    chat = world.chat()
    chat.send(tools=[refund, {"name": "lookup"}, {"name": "wipe"}])
    of_team, declared, lookup = chat.pending(count=3)
    world.decide(lookup, "reject")
    for approval in (of_team, declared):
        world.decide(approval, allow_again={"reach": "tool"})
    answer(world, chat.event("call.handed_over")["data"])
    chat.ended()
    assert chat.statuses() == ["denied", "succeeded", "succeeded", "rejected"]
    assert len(world.server.effects) == 1

    # Its own grant holds while the declaration is the same. Neither grant covers another.
    chat.send(tools=[refund])
    answer(world, chat.event("call.handed_over", 2)["data"])
    chat.ended()
    chat.send(tools=[refund | {"description": "Refund twice."}])
    chat.pending()

    draft = {"tool": "caller__refund", "effect": "deny"}
    assert world.post("settings/rules/new/replay", draft, world.cast.admin)["changed"] == 3


def test_the_prefix_is_for_rules_and_for_no_tool_of_the_team(world):
    def put(path, entry):
        return world.request("PUT", f"settings/{path}", entry, world.cast.admin).json()

    assert put("rules/own", {"tool": "caller__pay", "effect": "allow"})["warnings"] == []
    for path in ("tools/caller__pay", "mcp_servers/caller"):
        faults = put(path, {"url": "https://example.com/"})["faults"]
        assert any("Only tools that callers run" in fault["message"] for fault in faults)


def test_extras_get_their_own_turn_and_reach_its_retry_but_no_sub_agent(world):
    with_subagents(world)
    by_prompt(
        world, root=[call("refund", {"amount": 1}), delegate("dig"), fail(400)], dig=[say("A")]
    )
    chat = world.chat()
    first = chat.send("root")["turn"]
    chat.waiting()
    assert chat.send(tools=[PAY], context="Till 4.")["turn"] != first
    chat.cancel(first)
    assert chat.ended()["outcome"] == "failed"
    chat.ended(world.post(f"turns/{chat.last_turn}/retry", status=202)["id"])

    def given(prompt):
        return [("caller__pay" in r.tools, "Till 4." in r.tail) for r in requests_of(world, prompt)]

    assert given("root") == [(False, False), *[(True, True)] * 3]
    assert given("dig") == [(False, False)]


def test_a_bad_declaration_is_refused_by_its_place(world):
    chat = world.chat()
    refused = [
        ([{"name": "two words"}], 400, "tools[0].name"),
        ([{"name": "x" * 57}], 400, "tools[0].name"),
        ([{"name": "caller__pay"}], 400, "tools[0].name"),
        ([PAY, PAY], 400, "tools[1].name"),
        ([PAY | {"harmless": True}], 400, "tools[0].harmless"),
        ([PAY | {"timeout_seconds": 0}], 400, "tools[0].timeout_seconds"),
        ([PAY | {"parameters": {"type": "string"}}], 400, "tools[0].parameters"),
        ([PAY | {"parameters": {"required": 1}}], 400, "tools[0].parameters"),
        ([{"name": f"t{number}"} for number in range(65)], 413, "tools"),
        ([PAY | {"description": "x" * 131_073}], 413, "tools"),
    ]
    for tools, status, field in refused:
        body = {"text": "Go.", "tools": tools}
        assert world.post(f"{chat.path}/messages", body, status=status)["field"] == field
    assert chat.list("turns") == []

"""What the kernel writes to the trail, and the receipts that are read from it."""

from datetime import timedelta
from hashlib import sha256

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from agents import actions
from agents.kernel import change
from agents.models import Runner, Session
from approvals.audit import listener
from approvals.models import Request, Requirement, Vote
from signoff.accounts.members import add_member
from signoff.audit import erasing
from signoff.ids import first_id_at
from tests.audit.reading import Tail, check, export, parse
from tests.scripted import call, calls, say
from tests.web.reading import read

TWO_PEOPLE = {
    "name": "large-refunds",
    "tool": "refund",
    "effect": "ask",
    "approvers": {"group": "finance", "count": 2, "exclude_requester": True},
}


def receipts(world, chat):
    return [world.get(f"calls/{each['id']}/receipt") for each in chat.list("calls")]


def fields(receipt, *names):
    return tuple(receipt[name] for name in names)


@pytest.mark.both_databases
def test_a_receipt_tells_the_whole_story_and_outlives_its_session(world, server, signed_in):
    cast = world.cast
    ada, bob = (add_member(name, "acme", groups=["finance"]) for name in ("ada", "bob"))
    world.configure(agent={"subagents": ["helper"]}, rules=[TWO_PEOPLE])
    server.tool("refund", "Refunded.")
    server.script(
        call("delegate", {"agent": "helper", "prompt": "A private brief."}),
        call("refund", {"amount": 500}),
        say("Done."),
        say("Done."),
    )
    chat, tail = world.chat(), Tail(cast.team)
    chat.send("A private message.")
    [approval] = chat.pending()
    path = f"calls/{approval['call']}/receipt"
    assert fields(world.get(path), "status", "rules") == ("awaiting_approval", ["large-refunds"])
    world.decide(approval, member=ada)
    world.client(bob)
    bob.tokens.update(name="ci")
    edit = {"arguments": {"amount": 200}, "digest": approval["digest"]}
    edited = world.post(f"approvals/{approval['id']}/edit", edit, bob)
    world.decide(edited, member=bob, note="Half is fair.")
    vote = {"decision": "approve", "digest": edited["digest"]}
    signed_in(ada).post(f"/api/v1/approvals/{approval['id']}/decision", vote, "application/json")
    chat.ended()
    hers, his = ada.tokens.get(), bob.tokens.get()
    assert [line for line in tail.summaries() if "created" not in line] == [
        "helper asked to call refund for owner",
        f"ada voted to approve a call to refund, with the token …{hers.ending}",
        "bob edited the arguments of a call to refund, with the token ci",
        "bob voted to approve a call to refund, with the token ci",
        "ada signed in",
        "ada voted to approve a call to refund, in a browser",
        "A request to call refund was approved",
        "helper started refund for owner, with approval",
        "owner's call to refund succeeded",
    ]
    world.kernel.stop()
    Session.objects.all().delete()
    world.chats.clear()
    server.effects.clear()

    receipt, text = world.get(path), export(cast.team)
    expected = {
        "requester": "owner",
        "session": chat.id,
        "agent_path": ["support", "helper"],
        "tool": "refund",
        "arguments": {"amount": 200},
        "asked_arguments": {"amount": 500},
        "edited_by": ["bob"],
        "basis": "approval",
        "approval": approval["id"],
        "rules": ["large-refunds"],
        "needs": ["2 approvals from finance other than the requester"],
        "status": "succeeded",
        "result_digest": sha256(b"Refunded.").hexdigest(),
    }
    assert {name: receipt[name] for name in expected} == expected
    assert [fields(vote, "user", "digest", "note", "void") for vote in receipt["votes"]] == [
        ("ada", approval["digest"], "", True),
        ("bob", edited["digest"], "Half is fair.", False),
        ("ada", edited["digest"], "", False),
    ]
    assert [vote["via"] for vote in receipt["votes"][1:]] == [
        {"kind": "token", "id": str(his.id), "name": "ci", "ending": his.ending},
        {"kind": "browser"},
    ]
    exported = parse(text)
    assert [exported[e["seq"] - 1]["hash"] == e["hash"] for e in receipt["entries"]] == [True] * 8
    assert "A private" not in text
    assert "Refunded." not in text

    page = reverse("receipt", args=[approval["call"]])
    readers = [cast.owner, cast.admin, cast.auditor, ada]
    for member in [*readers, cast.teammate, cast.outsider]:
        statuses = {signed_in(member).get(each).status_code for each in (page, f"/api/v1/{path}")}
        assert statuses == {200 if member in readers else 404}
    assert [signed_in(None).get(each).status_code for each in (page, f"/api/v1/{path}")] == [
        302,
        401,
    ]
    auditor = signed_in(cast.auditor)
    assert "bob approved with the token ci: Half is fair." in read(auditor, page).text
    assert page in read(auditor, "/audit").values("href")

    erasing.erase(cast.team, erasing.entries_of_person(cast.team, "bob"))
    assert "bob" not in export(cast.team).replace(str(bob.user_id), "")
    left = world.get(path)
    votes = [fields(vote, "user", "void", "erased") for vote in left["votes"]]
    assert votes == [("ada", True, False), (None, False, True), ("ada", False, False)]
    assert fields(left, "edited_by", "asked_arguments") == ([None], {"amount": 500})
    assert "A vote whose entry is erased ada approved" in read(auditor, page).text
    erasing.erase(cast.team, erasing.entries_of_person(cast.team, "owner"))
    left = world.get(path, cast.admin)
    assert fields(left, "requester", "arguments", "status") == (None, None, None)
    erasing.erase(cast.team, erasing.entries_about(cast.team, approval["call"]))
    assert "Incomplete." in read(auditor, page).text
    assert check(export(cast.team)).erased >= 8


def test_a_vote_is_recorded_as_its_voters_though_the_last_came_from_a_faster_clock(world, server):
    ada, bob = (add_member(name, "acme", groups=["finance"]) for name in ("ada", "bob"))
    world.configure(rules=[TWO_PEOPLE])
    server.script(call("refund", {"amount": 500}), say("Done."))
    chat = world.chat()
    chat.send()
    [approval] = chat.pending()
    world.decide(approval, member=ada)
    Vote.objects.update(id=first_id_at(timezone.now() + timedelta(hours=1)))

    world.decide(approval, "reject", bob)
    chat.ended()

    votes = [fields(vote, "user", "decision") for vote in receipts(world, chat)[0]["votes"]]
    assert votes == [("ada", "approve"), ("bob", "reject")]


def test_an_allowed_call_costs_the_listener_no_query(world, server, monkeypatch):
    queries = []

    def watched(opened):
        with connection.execute_wrapper(
            lambda run, sql, *rest: queries.append(sql) or run(sql, *rest)
        ):
            listener.record_events(opened)

    monkeypatch.setattr(change, "_listeners", lambda: [watched])
    world.configure(tools={"lookup": {"read_only": True}})
    server.script(
        calls(("lookup", {}), ("notify", {})), call("notify", {"order": "7"}), say("Done.")
    )
    chat, tail = world.chat(), Tail(world.cast.team)
    chat.ask()

    assert not queries
    assert tail.summaries() == 2 * [
        "support started notify for owner, allowed by notices",
        "owner's call to notify succeeded",
    ]
    for missing in (chat.list("calls")[0]["id"], chat.id, world.cast.owner.user_id, "nonsense"):
        assert world.request("GET", f"calls/{missing}/receipt").status_code == 404


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_the_head_is_locked_only_in_the_round_trip_that_commits(world):
    session = Session.objects.get(id=world.chat().id)
    with CaptureQueriesContext(connection) as queries:
        actions.set_profile(world.cast.owner, session, "read-only")
    [appending] = [query["sql"] for query in queries if "audit_head" in query["sql"]]
    assert appending.endswith("; COMMIT")


def test_calls_that_never_ran_or_may_have_run_have_receipts(world, server, signed_in):
    no = {"name": "no-huge", "tool": "refund", "when": "args.amount > 100", "effect": "deny"}
    world.configure(rules=[no])
    server.tool("notify", drop=True)
    server.script(calls(("notify", {}), *(("refund", {"amount": n}) for n in (500, 1, 2))))
    chat = world.chat()
    chat.send()
    [unknown], [first, _] = chat.pending("unknowns"), chat.pending(count=2)
    world.decide(first, "reject", note="No.")
    chat.cancel()
    finding = {"finding": "no_effect", "note": "Not in their log."}
    world.post(f"unknowns/{unknown['id']}/acknowledge", finding, world.cast.admin)

    found = receipts(world, chat)
    assert [fields(receipt, "status", "arguments", "rules") for receipt in found] == [
        ("unknown", {}, ["notices"]),
        ("denied", {"amount": 500}, ["no-huge"]),
        ("rejected", {"amount": 1}, []),
        ("cancelled", {"amount": 2}, []),
    ]
    assert [bool(receipt["started_at"]) for receipt in found] == [True, False, False, False]
    browser = signed_in(world.cast.owner)
    phrases = [
        "admin found that it had no effect: Not in their log.",
        "It is denied by the rule no-huge.",
        f"owner rejected with the token …{world.cast.owner.tokens.get().ending}: No.",
        "A request to call refund was cancelled",
    ]
    for receipt, phrase in zip(found, phrases, strict=True):
        assert phrase in read(browser, reverse("receipt", args=[receipt["call"]])).text


def test_a_grant_and_a_read_that_was_asked_about(world, server):
    ask = {"name": "careful", "tool": "lookup", "effect": "ask"}
    tools = {"lookup": {"read_only": True}}
    world.configure(tools=tools, rules=[ask])
    server.script(*[call("refund", {"amount": 5})] * 2, call("lookup", {}), say("Done."))
    chat, tail = world.chat(), Tail(world.cast.team)
    chat.send()
    world.decide(chat.pending()[0], allow_again={})
    chat.event("approval.requested", 2)
    world.configure(tools=tools, rules=[ask | {"effect": "deny"}])
    world.decide(chat.pending()[0])
    chat.ended()

    [grant], (_, granted, lookup) = world.all("grants"), receipts(world, chat)
    assert fields(granted, "basis", "grant", "votes") == ("grant", grant["id"], [])
    assert fields(lookup, "status", "approval_status") == ("denied", "approved")
    gave = "owner gave owner a grant: support may call refund with exactly these arguments"
    assert gave in tail.summaries()


def test_a_read_that_a_grant_let_through_has_a_receipt(world, server):
    world.configure(tools={"refund": {"read_only": True}})
    server.script(*[call("refund", {"amount": 5})] * 2, say("Done."))
    chat = world.chat()
    chat.send()
    world.decide(chat.pending()[0], allow_again={})
    chat.ended()

    assert [fields(receipt, "basis", "status") for receipt in receipts(world, chat)] == [
        ("approval", "succeeded"),
        ("grant", "succeeded"),
    ]


def test_questions_escalations_top_ups_and_profiles(world, server):
    add_member("admin", "acme", groups=["finance"])
    slow = {"name": "slow", "tool": "ask_user", "effect": "ask"}
    world.configure(rules=[slow | {"escalate": {"after": "1h", "to": "finance"}}])
    server.script(call("ask_user", {"title": "Private?", "question": "Private?"}), say("Done."))
    chat, _, tail = world.chat(), world.client(world.cast.admin), Tail(world.cast.team)
    chat.send()
    [approval] = chat.pending()
    chat.waiting()
    past = timezone.now() - timedelta(seconds=1)
    Requirement.objects.update(escalate_at=past)
    Request.objects.update(due_at=past)
    with change.open_change(Runner.objects.get().session_id, "set_profile") as opened:
        opened.wake(opened.session.id)
    chat.event("approval.escalated")
    world.decide(approval, allow_again={})
    world.post(f"questions/{chat.pending('questions')[0]['id']}/answer", {"text": "Private."})
    chat.ended()
    world.request("PATCH", chat.path, {"profile": "read-only"})
    world.configure(budgets=[{"name": "tiny", "per": "day", "tokens": 1}])
    chat.send()
    [top_up] = chat.pending("top-ups")
    world.post(f"top-ups/{top_up['id']}/decision", {"decision": "reject"}, world.cast.admin)
    chat.ended()

    ending = world.cast.owner.tokens.get().ending
    assert [line for line in tail.summaries() if not line.startswith("The operator")] == [
        "support asked to call ask_user for owner",
        "A request to call ask_user was escalated to finance",
        "owner gave owner a grant: support may call ask_user with exactly these arguments",
        f"owner voted to approve a call to ask_user, with the token …{ending}",
        "A request to call ask_user was approved",
        "support started ask_user for owner, with approval",
        "support asked owner a question",
        "owner answered a question",
        "owner's call to ask_user succeeded",
        "owner put a session under the profile read-only",
        "owner's turn reached the limit of the budget tiny",
        "admin rejected a top-up of the budget tiny",
    ]
    text = export(world.cast.team)
    assert "Private" not in text
    assert sha256(b"Private.").hexdigest() not in text


def test_the_receipt_of_a_read_is_finished_though_its_approval_no_longer_counts(world, server):
    world.configure(tools={"refund": {"read_only": True}})
    server.script(call("refund", {"amount": 5}), say("Done."))
    chat = world.chat()
    chat.send()
    (approval,) = chat.pending()
    moved = {"read_only": True, "url": server.tool_url("refund") + "?v=2"}
    world.configure(tools={"refund": moved}, rules=[{"name": "r", "tool": "*", "effect": "allow"}])
    world.decide(approval)
    chat.ended()

    assert fields(receipts(world, chat)[0], "basis", "status") == ("rule", "succeeded")

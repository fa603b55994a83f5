"""A hook before a call only ever tightens the rules."""

import threading
from datetime import timedelta

import pytest

from agents.models import Call
from approvals.gate import consulting
from approvals.hooks.doctor import check_hooks
from approvals.notifications.models import Announcement
from signoff.accounts.members import add_member
from tests.approvals.refunds import REFUND, waiting_for_refund
from tests.hooks.conftest import ALLOW_REFUNDS, PASS
from tests.retention.test_erasing import finished, share, speak, tables_that_hold
from tests.rig.commands import require_sandbox
from tests.rig.scripts import by_prompt, job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say


def ask(reason):
    return {"verdict": "ask", "reason": reason}


def deny(reason):
    return {"verdict": "deny", "reason": reason}


@pytest.fixture
def guarded(world, service):
    def configure(rules=(ALLOW_REFUNDS,), **hook):
        parallel = {"refund": {"parallel": True}}
        world.configure(hooks=[service.entry(**hook)], rules=rules, tools=parallel)

    configure()
    return configure


def amounts(world):
    return [effect.arguments["amount"] for effect in world.server.effects]


def test_a_denial_reaches_the_model_and_shows_in_why_the_receipt_and_the_trail(
    world, service, guarded, client
):
    guarded(tools="ref*")
    service.answer = lambda told: deny("Too <b>much</b>.")
    world.server.script(calls(("refund", {"amount": 5}), ("notify", {})), say("No."))
    chat = world.chat()
    turn = chat.ask()

    denied, _ = chat.list("calls")
    assert chat.statuses() == ["denied", "succeeded"]
    result = world.server.requests[-1].results[0]
    assert result.endswith("the hook guard denied this call: Too <b>much</b>.")
    assert service.told == [
        {"moment": "before_call", "content": "full", "id": denied["id"], "team": "acme"}
        | {"session": chat.id, "turn": turn["id"], "tool": "refund", "arguments": {"amount": 5}}
        | {"user": turn["actor"], "groups": [], "agent_path": ["support"], "origin": "user"}
        | {"untrusted": []}
    ]
    said = [{"hook": "guard", "verdict": "deny", "reason": "Too <b>much</b>."}]
    for path in ("explanation", "receipt"):
        shown = world.get(f"calls/{denied['id']}/{path}")
        assert (shown["effect"], shown["basis"], shown["hooks"]) == ("deny", "hook", said)
    client.force_login(world.cast.admin.user)
    assert "was denied by the hook guard" in client.get("/audit").text
    assert "Too &lt;b&gt;much" in client.get(f"/receipts/{denied['id']}").text


def test_it_cannot_allow_and_hears_of_no_call_that_is_denied_or_malformed(world, service, guarded):
    guarded(rules=[{"name": "never", "tool": "notify", "effect": "deny"}])
    world.server.script(calls(("notify", {}), ("refund", {}), ("refund", {"amount": 5})))
    chat = world.chat()
    chat.send()
    chat.waiting()

    assert chat.statuses() == ["denied", "failed", "awaiting_approval"]
    assert [told["arguments"] for told in service.told] == [{"amount": 5}]


def test_it_fails_closed_and_admins_and_the_operator_are_told(world, service, guarded, client):
    shape = 'It must answer {"verdict": "pass"}'
    failures = [
        (500, "HTTP 500"),
        (302, "HTTP 302"),
        (b"", shape),
        (b"\xff", shape),
        (["pass"], shape),
        ({"verdict": "allow"}, shape),
        ({"verdict": ["pass"]}, shape),
        (PASS | {"arguments": {"amount": 1}}, shape),
        ({"verdict": "ask"}, "no reason"),
        (deny("x" * 70_000), "longer than 65,536 bytes"),
    ]
    service.answer = lambda told: failures[told["arguments"]["amount"]][0]
    refunds = [("refund", {"amount": index}) for index in range(len(failures))]
    world.server.script(calls(*refunds), say("No."))
    chat = world.chat()
    chat.ask()

    for refused, (_, cause) in zip(chat.list("calls"), failures, strict=True):
        assert refused["status"] == "denied"
        assert "the hook guard could not check this call" in refused["result"]
        assert cause in refused["result"]
    assert Announcement.objects.count() == 1
    [finding] = check_hooks()
    assert (finding.level, finding.subject) == ("note", "hook acme/guard")
    client.force_login(world.cast.admin.user)
    assert "It could not check a call" in client.get("/settings/hooks").text


def test_without_its_secret_nothing_is_sent_and_nothing_runs(world, service, guarded, monkeypatch):
    monkeypatch.delenv("HOOK_SECRET")
    world.server.script(REFUND, say("No."))
    world.chat().ask()

    assert world.server.requests[-1].results[0].endswith("HOOK_SECRET is not set.")
    assert (service.told, amounts(world)) == ([], [])
    assert [finding.level for finding in check_hooks()] == ["BROKEN"]


def test_no_grant_or_allow_rule_answers_a_demand(world, service, guarded, client):
    guarded(rules=[])
    chat, first = waiting_for_refund(world, REFUND)
    service.answer = lambda told: ask("A <new> account.")
    world.decide(first, allow_again={"reach": "tool"})
    chat.event("approval.requested", 2)

    [second] = chat.pending()
    demand = {"hook": "guard", "reason": "A <new> account.", "before_edit": False}
    assert (second["demands"], second["allow_again"]) == ([demand], [])
    client.force_login(world.cast.owner.user)
    card = client.get(f"/inbox/{second['id']}").text
    assert "The hook <code>guard</code> demands approval" in card
    assert "A &lt;new&gt; account." in card

    world.kernel.crash()
    world.decide(second)
    world.kernel.restart()
    chat.ended()
    assert (amounts(world), len(service.told)) == ([250, 250], 2)  # The verdict was stored.
    receipt = world.get(f"calls/{second['call']}/receipt")
    assert (receipt["basis"], [each["verdict"] for each in receipt["hooks"]]) == (
        "approval",
        ["ask"],
    )

    world.server.script(REFUND, say("No."))
    unattended = world.chat(unattended=True)
    unattended.ask()
    assert unattended.statuses() == ["denied"]


@pytest.mark.parametrize(
    ("later", "outcome"),
    [(ask("Large."), "succeeded"), (ask("Odd."), "awaiting_approval"), (deny("No."), "denied")],
)
def test_it_is_asked_again_about_an_edit(world, service, guarded, later, outcome):
    service.answer = lambda told: ask("Large.") if len(service.told) == 1 else later
    chat, approval = waiting_for_refund(world)
    edit = {"arguments": {"amount": 300}, "digest": approval["digest"]}
    edited = world.post(f"approvals/{approval['id']}/edit", edit)
    assert (edited["demands"][0]["before_edit"], edited["allow_again"]) == (True, [])
    world.decide(edited)

    wait_for(lambda: chat.statuses() == [outcome], what=outcome)
    assert [told["arguments"]["amount"] for told in service.told] == [250, 300]
    if outcome == "awaiting_approval":
        assert [demand["reason"] for demand in chat.pending()[0]["demands"]] == ["Odd."]


@pytest.mark.parametrize(
    ("later", "outcome"), [(ask("Reworded."), "succeeded"), (deny("Frozen."), "denied")]
)
def test_it_is_asked_again_after_a_long_wait(world, service, guarded, later, outcome):
    service.answer = lambda told: ask("Large.") if len(service.told) == 1 else later
    chat, approval = waiting_for_refund(world)
    waiting = Call.objects.get()
    long_ago = waiting.message.created_at - consulting.ADVICE_LASTS - timedelta(seconds=1)
    world.kernel.crash()
    Call.objects.update(advice=waiting.advice | {"at": long_ago.isoformat()})
    world.kernel.restart()
    world.decide(approval)
    chat.ended()

    assert (chat.statuses(), len(service.told)) == ([outcome], 2)


def test_a_hook_that_is_added_while_a_call_waits_has_its_say(world, service):
    chat, approval = waiting_for_refund(world)
    service.answer = lambda told: ask("Large.")
    world.configure(hooks=[service.entry()])
    world.decide(approval)
    chat.event("approval.requested", 2)

    assert (chat.pending()[0]["demands"][0]["hook"], amounts(world)) == ("guard", [])


def test_a_response_s_calls_are_asked_side_by_side_and_their_cards_come_together(world, service):
    world.configure(hooks=[service.entry(name=name, tools="notify") for name in "ab"])
    all_four = threading.Barrier(4, timeout=10)
    service.answer = lambda told: ask(f"Number {all_four.wait()}.")
    world.server.script(calls(("refund", {"amount": 1}), ("notify", {}), ("notify", {})))
    chat = world.chat()
    chat.send()

    cards = chat.pending(count=3)
    assert [[each["hook"] for each in card["demands"]] for card in cards] == [[], *[["a", "b"]] * 2]
    assert len({card["created_at"] for card in cards}) == 1


def test_neither_a_cancel_nor_a_shutdown_waits_for_it(world, service, guarded, settings):
    guarded(timeout="30s")
    settings.DRAIN_SECONDS = 600
    service.answering.clear()
    world.server.script(REFUND, REFUND, say("Done."))
    cancelled, drained = world.chat(), world.chat()
    cancelled.send()
    service.wait(1)
    cancelled.cancel()
    drained.send()
    service.wait(2)
    drained.send("Also this.")
    world.kernel.stop()
    assert (cancelled.statuses(), drained.statuses()) == (["cancelled"], ["pending"])

    service.answering.set()
    world.kernel.start()
    assert drained.ended()["outcome"] == "completed"
    assert (amounts(world), len(service.told)) == ([250], 3)


def test_it_covers_sub_agents_tasks_and_a_caller_s_tools(world, service):
    with_subagents(world, hooks=[service.entry()], rules=[ALLOW_REFUNDS])
    service.answer = lambda told: PASS if told["tool"] == "delegate" else deny("No.")
    first = calls(job("near"), job("far", background=True), ("caller__pay", {}))
    done = [say("Done.")] * 3
    by_prompt(world, root=[first, *done], near=[REFUND, *done], far=[REFUND, *done])
    chat = world.chat()
    chat.send(
        "root", tools=[{"name": "pay", "description": "Pay.", "parameters": {"type": "object"}}]
    )
    wait_for(lambda: chat.statuses().count("denied") == 3, what="three denials")

    asked = sorted((told["tool"], len(told["agent_path"])) for told in service.told)
    assert asked == [("caller__pay", 1), *[("delegate", 1)] * 2, *[("refund", 2)] * 2]


def test_it_covers_a_typed_line_and_is_asked_once_about_a_background_command(world, service):
    require_sandbox()
    allowed = {"name": "commands", "tool": "shell", "effect": "allow"}
    world.configure(agent={"tools": ["shell"]}, rules=[allowed], hooks=[service.entry()])
    service.answer = lambda told: deny("No.") if told["origin"] == "shell" else ask("Sure?")
    world.server.script(call("shell", {"command": "true", "background": True}))
    world.server.respond_with(lambda request: say("Done."))
    chat = world.chat()
    chat.ask("!echo hi")
    chat.send()
    world.decide(chat.pending()[0])
    chat.event("task.ended")

    assert chat.statuses() == ["denied", "succeeded", "succeeded"]
    assert [told["arguments"]["command"] for told in service.told] == ["echo hi", "true"]


def test_a_shutdown_keeps_the_result_of_a_call_that_runs_beside_a_question(
    world, service, guarded, settings
):
    guarded(rules=[], timeout="30s")
    settings.DRAIN_SECONDS = 600
    world.server.tool("lookup", hold=(hold := Hold()))
    world.server.script(calls(("lookup", {}), ("refund", {"amount": 1})))
    chat = world.chat()
    chat.send()
    [approval] = chat.pending()
    service.answering.clear()
    edit = {"arguments": {"amount": 2}, "digest": approval["digest"]}
    world.decide(world.post(f"approvals/{approval['id']}/edit", edit))
    service.wait(3)
    hold.release()
    world.kernel.stop()

    assert chat.statuses() == ["succeeded", "pending"]


def test_it_gets_only_the_arguments_that_an_admin_could_read(world, service):
    hooks = [service.entry(), service.entry(name="trusted", include_content=True)]
    world.configure(hooks=hooks)
    read = call("read_file", {"path": "diary.txt"})
    world.server.script(read, say("Done."), read, say("Done."))
    chat = world.chat()
    chat.ask()
    world.post(f"{chat.path}/shares", {"team": True}, status=None)
    chat.ask()

    got = [(told["content"], told["arguments"]) for told in service.told]
    whole = ("full", {"path": "diary.txt"})
    assert sorted(got[:2], key=str) == [whole, ("withheld", None)]
    assert got[2:] == [whole, whole]


def test_erasing_a_person_erases_what_hooks_quoted_of_them(world, service, guarded):
    service.answer = lambda told: ask("About quokkas.")
    world.server.script(REFUND, say("Done."))
    chat, person = world.chat(), add_member("zoe", "acme")
    share(chat, "zoe")
    turn = speak(chat, person, "Go.")["turn"]
    world.decide(wait_for(lambda: world.all("approvals", person))[0], member=person)
    chat.ended(turn)
    assert len(tables_that_hold("quokkas")) == 4

    world.post("members/zoe/erasure", {"confirm": "zoe"}, world.cast.admin, status=None)
    wait_for(finished)
    assert tables_that_hold("quokkas") == {"audit_entry"}
    world.server.effects.clear()  # The call's arguments are gone.


def test_it_is_asked_again_once_an_earlier_call_has_read_untrusted_content(world, service):
    world.configure(hooks=[service.entry(tools="notify")], tools={"lookup": {"untrusted": True}})
    service.answer = lambda told: deny("Not after that.") if told["untrusted"] else PASS
    world.server.script(calls(("lookup", {}), ("notify", {})), say("No."))
    chat = world.chat()

    chat.ask()

    assert chat.statuses() == ["succeeded", "denied"]

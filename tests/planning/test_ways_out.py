"""Each way in which an agent or a person might get a change past plan mode."""

from agents.mcp.pool import close_pool
from approvals.policy.replay import replay_rule
from signoff.teamfile.entries import remove_entry
from tests.api.test_scopes import holder
from tests.approvals.refunds import REFUND
from tests.approvals.test_brake import pause
from tests.mcp.conftest import listed, plain  # noqa: F401
from tests.planning.plans import (
    ALLOW_ALL,
    OTHER,
    PLAN,
    is_planning,
    last_basis,
    plan_of,
    submit,
    switch,
    try_a_change,
    under_review,
)
from tests.rig.commands import Sleepers, require_sandbox
from tests.rig.scripts import by_prompt, delegate, requests_of, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, say
from tests.sharing.company import share, speak


def test_no_rule_lets_a_tool_change_anything(world, plain):  # noqa: F811
    plain.offer(listed("ping", annotations={"readOnlyHint": True}), listed("look"))
    tracker = {"name": "tracker", "command": plain.command(), "read_only": ["look"]}
    world.configure(
        agent={"tools": ["*"], "required_tool": "notify"},
        tools={"lookup": {"read_only": True}},
        mcp_servers=[tracker],
        rules=[ALLOW_ALL],
    )
    changes = {
        "shell": {"command": "ls", "background": True},
        "write_file": {"path": "a.txt", "content": "a"},
        "fetch_url": {"url": world.server.tool_url("notify")},
        "notify": {},
        "tracker__ping": {},
        "caller__pay": {},
        "remember": {"text": "A note."},
        "forget": {"id": "1"},
        "create_schedule": {"name": "Later", "prompt": "Pay.", "cron": "0 9 * * *"},
        "delete_schedule": {"name": "Later"},
    }
    reads = {"lookup": {}, "tracker__look": {}, "list_files": {}}
    world.server.script(calls(*changes.items(), *reads.items()), say("I see."))
    chat = world.chat(planning=True)

    turn = chat.ask(tools=[{"name": "pay", "description": "Pay."}])
    world.kernel.call(close_pool())

    assert turn["outcome"] == "completed"
    assert chat.statuses() == ["denied"] * len(changes) + ["succeeded"] * len(reads)
    assert all("in plan mode" in told for told in world.server.requests[-1].results[: len(changes)])
    assert ([e.tool for e in world.server.effects], plain.got("call")) == (["lookup"], ["look"])
    why = world.get(f"calls/{chat.list('calls')[0]['id']}/explanation")
    assert (why["basis"], "in plan mode" in why["summary"]) == ("plan_mode", True)
    replay = replay_rule(world.cast.admin, "notices", {"tool": "notify", "effect": "ask"})
    assert (replay["replayed"], replay["changed"]) == (1, 0)


def test_a_grant_a_waiting_card_and_an_approval_from_before_let_nothing_run(world):
    world.server.respond_with(lambda r: REFUND if r.messages[-1][0] == "user" else say("Ok."))
    held, waiting = world.chat(), world.chat()
    for chat in (held, waiting):
        chat.send()
    [approved], [card] = held.pending(), waiting.pending()
    pause(world, "refund")
    world.decide(approved, allow_again={"reach": "tool", "lasting": "1d"})
    held.event("frame.held")

    for chat in (held, waiting):
        switch(chat, True)
    remove_entry(world.cast.admin, "pauses", "refund")

    assert world.decide(card, status=409)["code"] == "already_settled"
    for chat in (held, waiting):
        chat.ended()
        assert last_basis(chat) == "plan_mode"
    held.ask()
    assert (held.statuses(), world.server.effects) == (["denied", "denied"], [])


def test_a_task_that_was_running_is_bound_and_no_sub_agent_can_submit_a_plan(world):
    with_subagents(world, rules=[ALLOW_ALL])
    hold = Hold()
    by_prompt(
        world,
        root=[delegate("dig", background=True), say("Started."), say("Heard.")],
        dig=[call("notify", hold=hold), submit(), delegate("deeper"), say("Dug.")],
        deeper=[call("notify"), say("No.")],
    )
    chat = world.chat()
    chat.ask("root")
    assert hold.reached.wait(10)

    switch(chat, True)
    hold.release()

    chat.event("turn.ended", 2)
    assert chat.statuses() == ["succeeded", "denied", "failed", "succeeded", "denied"]
    assert (is_planning(chat), plan_of(chat)["text"], world.server.effects) == (True, "", [])
    assert "is in plan mode" in requests_of(world, "deeper")[0].tail


def test_a_background_command_is_stopped_and_a_typed_one_is_denied(world):
    require_sandbox()
    world.configure(agent={"tools": ["shell"]}, rules=[ALLOW_ALL])
    sleepers, chat = Sleepers(), world.chat()
    world.server.script(call("shell", {"command": sleepers.command, "background": True}), say("Ok"))
    chat.ask()
    wait_for(lambda: len(sleepers))
    share(chat)

    assert switch(chat, True, world.cast.teammate).json()["code"] == "not_yours"
    switch(chat, True)

    assert chat.list("tasks")[0]["outcome"] == "cancelled"
    wait_for(lambda: not sleepers)
    chat.ask("!touch a.txt")
    assert last_basis(chat) == "plan_mode"


def test_a_message_a_stop_a_restart_a_retry_and_a_profile_leave_the_mode_on(world):
    chat, approval = under_review(world)
    chat.send("Approved. Go ahead.")
    world.decide(approval, allow_again={"reach": "tool", "lasting": "1d"}, status=409)
    assert chat.pending() == [approval]
    world.server.script(fail(400))
    chat.cancel()
    failed = chat.event("turn.ended", 2)["turn"]

    world.kernel.restart()
    world.server.script(call("notify"), say("Ok."))
    chat.ended(world.post(f"turns/{failed}/retry", status=202)["id"])
    assert last_basis(chat) == "plan_mode"

    for profile in ("read-only", None):
        world.request("PATCH", chat.path, {"profile": profile})
    assert (try_a_change(chat), world.server.effects) == ("plan_mode", [])


def test_an_approved_plan_lifts_no_profile(world):
    chat, approval = under_review(world, call("notify"), say("Oh."), profile="read-only")
    world.decide(approval)
    chat.ended()
    assert (is_planning(chat), last_basis(chat)) == (False, "profile")


def test_a_participant_turns_it_on_but_only_the_owner_ends_it(world):
    chat, teammate = world.chat(), world.cast.teammate
    share(chat, access="read")
    assert switch(chat, True, teammate).status_code == 403
    share(chat)
    assert switch(chat, True, teammate).json()["planning"]

    assert switch(chat, False, teammate).json()["code"] == "not_owner"
    world.post(f"{chat.path}/messages", {"text": "/plan off"}, teammate, 403)
    world.server.script(submit(), say("Done."))
    turn = speak(chat, teammate, "Plan it.")["turn"]
    [approval] = chat.pending()
    world.decide(approval, member=teammate, status=403)
    world.decide(approval)

    chat.ended(turn)
    assert not is_planning(chat)


def test_a_token_that_only_writes_can_turn_it_on_and_no_more(world):
    chat, approval = under_review(world, say("Ok."))
    writer, path = holder(world.cast.owner, "write"), f"/api/v1/{chat.path}"
    vote = {"decision": "approve", "digest": approval["digest"]}

    assert writer.patch(path, {"planning": True}).status_code == 200
    refusals = [
        writer.patch(path, {"planning": False}),
        writer.post(f"{path}/messages", {"text": "/plan off"}),
        writer.post(f"/api/v1/approvals/{approval['id']}/decision", vote),
    ]
    assert [refusal.json()["scope"] for refusal in refusals] == ["decide"] * 3

    holder(world.cast.owner, "write", "decide").post(f"{path}/messages", {"text": "/plan off"})
    chat.ended()
    assert world.get(f"approvals/{approval['id']}")["status"] == "cancelled"
    assert plan_of(chat) == {"version": 1, "text": PLAN, "approved": False}
    assert "was not approved" in world.server.requests[-1].tail


def test_an_approval_does_not_end_a_later_spell_of_the_mode(world):
    chat, approval = under_review(world, say("Ok."))
    world.kernel.crash()
    world.decide(approval)
    switch(chat, False)
    switch(chat, True)

    world.kernel.restart()

    chat.ended()
    assert (chat.statuses(), is_planning(chat)) == (["cancelled"], True)


def test_a_rewind_never_ends_the_mode_and_undoes_an_approval(world):
    world.server.script(say("Hello."), call("write_plan", {"plan": OTHER}), say("Drafted."))
    chat = world.chat()
    before, drafted = chat.ask(), chat.ask("/plan Draft it.")
    world.server.script(submit(), say("Done."))
    chat.send()
    world.decide(chat.pending()[0])
    approved = chat.ended()
    assert (drafted["output"], is_planning(chat)) == ("Drafted.", False)

    world.post(f"{chat.path}/rewind", {"before_turn": approved["id"]})
    assert (is_planning(chat), plan_of(chat)) == (
        True,
        {"version": 3, "text": OTHER, "approved": False},
    )
    world.post(f"{chat.path}/rewind", {"before_turn": before["id"]})

    assert (plan_of(chat)["text"], try_a_change(chat)) == ("", "plan_mode")

import pytest

from agents.models import Runner
from signoff.teamfile.entries import remove_entry, save_entry
from tests.approvals.refunds import waiting_for_refund
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say


def pause(world, name, **fields):
    save_entry(world.cast.admin, "pauses", {"name": name, **fields}, as_operator=False)


@pytest.mark.both_databases
def test_a_full_pause_lets_a_tool_finish_then_asks_no_model_until_it_is_lifted(world):
    running = Hold()
    world.server.tool("notify", hold=running)
    world.server.script(call("notify"), say("Done."))
    chat = world.chat()
    chat.send()
    assert running.reached.wait(10)

    pause(world, "*", reason="An incident.")
    running.release()

    chat.waiting()
    assert "An incident." in chat.event("frame.held")["data"]["hold"]["message"]
    assert (chat.statuses(), len(world.server.requests)) == (["succeeded"], 1)
    wait_for(lambda: not Runner.objects.get().holder)
    events, lease = chat.events(), Runner.objects.get().lease
    world.configure(agent={"instructions": "Changed."})  # With --prune.
    wait_for(lambda: Runner.objects.filter(holder="", lease__gt=lease).exists())
    assert chat.events() == events

    world.kernel.crash()
    remove_entry(world.cast.admin, "pauses", "*")
    world.kernel.start()
    assert chat.ended()["outcome"] == "completed"


def test_an_approved_call_to_a_paused_tool_waits_and_then_needs_no_second_approval(world):
    chat, approval = waiting_for_refund(world)
    pause(world, "ref*")
    world.decide(approval)
    chat.event("frame.held")
    other = world.chat()
    other.send()
    assert other.ended()["outcome"] == "completed"
    assert (chat.statuses(), world.server.effects) == (["pending"], [])

    world.server.script(say("Done."))
    pause(world, "ref*", paused=False)

    chat.ended()
    assert len(world.server.effects) == len(chat.events("approval.requested")) == 1


def test_a_resumed_tool_starts_beside_one_that_still_runs(world):
    world.configure(tools={"notify": {"parallel": True}})
    pause(world, "notify")
    world.server.tool("lookup", hold=Hold())
    world.server.script(calls(("notify", {}), ("lookup", {})))
    chat = world.chat()
    chat.send()
    wait_for(lambda: chat.statuses() == ["pending", "running"])

    pause(world, "notify", paused=False)

    wait_for(lambda: chat.statuses() == ["succeeded", "running"])


def test_a_held_turn_can_be_cancelled(world):
    pause(world, "*")
    chat = world.chat()
    chat.send()
    chat.waiting()

    assert chat.cancel()["outcome"] == "cancelled"
    assert (chat.list("frames")[0]["hold"], world.server.requests) == (None, [])


def test_a_pause_stops_the_retries_of_a_model_call(world):
    hold = Hold()
    world.server.script(say("Broken off", cut=True, hold=hold))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)

    pause(world, "*")
    hold.release()

    chat.waiting()

    assert len(world.server.requests) == 1


def test_a_pause_stops_the_retries_of_a_summary(world):
    hold = Hold()
    world.server.script(say("One."), say("Two."), say("Broken off", cut=True, hold=hold))
    chat = world.chat()
    chat.ask(), chat.ask()
    world.post(f"{chat.path}/compact", status=202)
    assert hold.reached.wait(10)

    pause(world, "*")
    hold.release()

    chat.event("compaction.ended")
    assert (len(world.server.requests), chat.list("summaries")) == (3, [])

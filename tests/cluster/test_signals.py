"""Real processes, really killed, paused and stopped."""

import signal

from tests.rig.scripts import by_prompt, delegate, job, requests_of, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say


def test_a_sigkill_with_approvals_two_levels_down_loses_and_repeats_nothing(remote):
    with_subagents(remote)
    busy = Hold()
    by_prompt(
        remote,
        root=[calls(job("left"), job("right"), job("quick"), job("busy")), say("All done.")],
        left=[delegate("pay1"), say("Left done.")],
        right=[delegate("pay2"), say("Right done.")],
        pay1=[call("notify", {"order": "1"}), call("refund", {"amount": 1}), say("Paid 1.")],
        pay2=[call("notify", {"order": "2"}), call("refund", {"amount": 2}), say("Paid 2.")],
        quick=[say("Quick done.")],
        busy=[say("Busy done.", hold=busy)],
    )
    chat = remote.chat()
    chat.send("root")
    approvals = chat.pending(count=2)
    chat.event("frame.ended")
    assert busy.reached.wait(20)
    before = chat.events()

    remote.site.restart()

    assert chat.pending(count=2) == approvals
    busy.release()
    for approval in approvals:
        assert approval["agent_path"] == ["support", "helper", "helper"]
        remote.decide(approval, member="admin")
    assert chat.ended()["output"] == "All done."
    assert chat.events()[: len(before)] == before
    results = ["Left done.", "Right done.", "Quick done.", "Busy done."]
    assert requests_of(remote, "root")[-1].results == results
    effects = sorted((effect.tool, *effect.arguments.values()) for effect in remote.server.effects)
    assert effects == [("notify", "1"), ("notify", "2"), ("refund", 1), ("refund", 2)]
    assert [len(requests_of(remote, name)) for name in ("quick", "pay1", "left")] == [1, 3, 2]


def test_a_worker_paused_past_its_lease_is_replaced_and_then_writes_nothing(new_remote):
    remote = new_remote("cluster", workers=2)
    paused, successor = remote.site.workers
    successor.kill()
    remote.configure()
    late, stream = Hold(), Hold()
    remote.server.script(call("notify", hold=late), say("From the successor."))
    chat = remote.chat()
    chat.send()
    assert late.reached.wait(20)

    paused.send(signal.SIGSTOP)
    late.release()
    remote.site.start()
    assert chat.ended()["output"] == "From the successor."
    events = chat.events()
    paused.send(signal.SIGCONT)

    paused.wait_for_line("was lost")
    assert (chat.events(), remote.server.effects) == (events, [])

    remote.server.script(say("A cancel crosses processes.", hold=stream))
    chat.send()
    assert stream.reached.wait(20)
    chat.cancel()
    assert stream.dropped.wait(20)


def test_sigterm_lets_a_running_tool_finish(remote):
    remote.configure()
    hold = Hold()
    remote.server.tool("notify", "Sent.", hold=hold)
    remote.server.script(call("notify"), say("Done."))
    chat = remote.chat()
    chat.send()
    assert hold.reached.wait(20)
    runner = remote.site.processes[-1]

    runner.send(signal.SIGTERM)
    wait_for(lambda: "Stopping" in runner.log)
    hold.release()

    assert runner.wait() == 0
    assert len(remote.server.requests) == 1
    remote.site.start()
    assert (chat.ended()["outcome"], chat.statuses()) == ("completed", ["succeeded"])

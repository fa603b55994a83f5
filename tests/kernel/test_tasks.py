import json
from dataclasses import replace

import pytest

from agents.models import Runner
from tests.rig.scripts import by_prompt, delegate, job, requests_of, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say

pytestmark = pytest.mark.both_databases

DIG = delegate("dig", background=True, title="Digging")


def start_digging(world, *root, dig=(), **session):
    """The task holds before its answer."""
    with_subagents(world)
    hold = Hold()
    by_prompt(world, root=[DIG, *root], dig=[*dig, say("Found gold.", hold=hold)])
    chat = world.chat(**session)
    chat.send("root")
    return chat, hold


def results_seen(request):
    return sum("<task-result>" in text and "Found gold." in text for _, text in request.messages)


def test_a_result_after_the_turn_starts_a_new_one_and_is_not_the_users(world):
    chat, hold = start_digging(world, say("Started."), say("Gold it is."))
    first = chat.ended()
    assert first["usage"]["complete"] is False
    assert hold.reached.wait(10)
    world.kernel.restart()

    hold.release()

    second = chat.event("turn.ended", 2)["data"]
    assert (second["origin"], second["output"]) == ("task", "Gold it is.")
    assert results_seen(requests_of(world, "root")[-1]) == 1
    (task,) = chat.list("tasks")
    (message,) = (message for message in chat.list("messages") if message["task"])
    assert (message["role"], message["author"], message["task"]) == ("task", None, task["id"])
    assert chat.turn(first["id"])["usage"]["input_tokens"] == 300


def test_a_result_during_the_last_model_call_joins_the_turn(world):
    last = Hold()
    chat, hold = start_digging(world, say("Started.", hold=last), say("Gold it is."))
    assert last.reached.wait(10)

    hold.release()
    chat.event("task.ended")
    last.release()

    assert chat.ended()["output"] == "Gold it is."
    assert (len(chat.list("turns")), results_seen(requests_of(world, "root")[-1])) == (1, 1)


def test_an_unattended_turn_waits_for_its_task_holding_no_worker(world):
    refund = call("ask_user", {"title": "T", "question": "Q?"})
    chat, hold = start_digging(world, say("Started."), say("Gold."), dig=[refund], unattended=True)
    chat.waiting()
    assert Runner.objects.get(id=chat.id).holder == ""

    hold.release()

    assert (chat.ended()["output"], chat.turn()["usage"]["complete"]) == ("Gold.", True)


def test_a_tasks_approval_shows_in_the_session_and_outlives_the_turn(world):
    refund = call("refund", {"amount": 1})
    chat, hold = start_digging(world, say("Started."), say("Gold."), dig=[refund])
    chat.ended()
    (approval,) = chat.pending()
    assert approval["agent_path"] == ["support", "helper"]
    wait_for(lambda: not Runner.objects.exclude(holder="").exists())
    hold.release()

    world.decide(approval)

    assert chat.event("turn.ended", 2)["data"]["output"] == "Gold."


def test_a_cancel_stops_the_turns_tasks_and_nothing_starts_again(world):
    chat, hold = start_digging(world, say("Thinking", hold=Hold()))
    assert hold.reached.wait(10)

    chat.cancel()

    assert hold.dropped.wait(10)
    assert [task["outcome"] for task in chat.list("tasks")] == ["cancelled"]
    assert (len(chat.list("turns")), chat.list("mailbox")) == (1, [])
    assert "Digging" in chat.list("messages")[-1]["text"]


def test_a_result_unread_at_a_cancel_waits_for_the_next_message(world):
    last = Hold()
    chat, hold = start_digging(world, call("lookup", hold=last))
    assert last.reached.wait(10)
    hold.release()
    chat.event("task.ended")

    chat.cancel()

    assert [(mail["turn"], len(chat.list("turns"))) for mail in chat.list("mailbox")] == [(None, 1)]
    world.server.script(say("I see gold."))
    chat.ask("What came of it?")
    assert results_seen(world.server.requests[-1]) == 1


def test_a_person_can_stop_a_task_and_an_unattended_turn_hears_of_it(world):
    chat, hold = start_digging(world, say("Started."), say("It was stopped."), unattended=True)
    chat.waiting()
    assert hold.reached.wait(10)

    stopped = world.post(f"tasks/{chat.list('tasks')[0]['id']}/cancel", status=202)

    assert (stopped["outcome"], hold.dropped.wait(10)) == ("cancelled", True)
    assert chat.ended()["output"] == "It was stopped."


def test_an_agent_can_list_read_and_stop_tasks_with_those_that_they_started(world):
    with_subagents(world)
    outer, inner = Hold(), Hold()
    by_prompt(
        world,
        root=[DIG, say("Started.")],
        dig=[
            replace(delegate("deeper", background=True), text="Going down."),
            say("Hm", hold=outer),
        ],
        deeper=[say("Hm", hold=inner)],
    )
    chat = world.chat()
    chat.ask("root")
    wait_for(lambda: outer.reached.is_set() and inner.reached.is_set())
    task = {"id": chat.list("tasks")[0]["id"]}
    world.server.script(call("list_tasks"), call("read_task", task), call("stop_task", task))
    world.server.script(call("read_task", {"id": "nonsense"}), say("Stopped."))

    chat.ask("Stop it.")

    _, listed, read, stopped, missing = world.server.requests[-1].results
    assert json.loads(listed)[1] == task | {"title": "Digging", "status": "running"}
    assert "Going down." in read
    assert (stopped.startswith("Stopped."), "no such task" in missing) == (True, True)
    wait_for(lambda: outer.dropped.is_set() and inner.dropped.is_set())
    assert (len(chat.list("turns")), chat.list("mailbox")) == (2, [])


def test_a_chain_of_self_started_turns_is_bounded(world, settings):
    settings.LIMITS = replace(settings.LIMITS, self_started_turns=2)
    with_subagents(world)
    chat = world.chat()
    holds = []

    def respond(request):
        if request.instructions == "You assist.":
            holds.append(Hold())
            return say("Found gold.", hold=holds[-1])
        two_more = calls(*[job("dig", background=True)] * 2)
        return say("Started.") if request.messages[-1][0] == "tool" else two_more

    world.server.respond_with(respond)
    chat.send()
    for n in (1, 2, 3):
        chat.event("turn.ended", n)
        wait_for(lambda n=n: holds[n - 1 :])[0].release()

    assert chat.event("notice")["data"]["code"] == "chain_limit"
    assert [turn["origin"] for turn in chat.list("turns")] == ["user", "task", "task"]
    assert [mail["turn"] for mail in chat.list("mailbox")] == [None]


def test_after_a_turn_that_a_task_started_is_cancelled_no_other_task_starts_one(world):
    with_subagents(world)
    first, second, acting = Hold(), Hold(), Hold()
    both = calls(job("a", background=True), job("b", background=True))
    root = [both, say("Started."), say("Acting", hold=acting)]
    by_prompt(world, root=root, a=[say("A.", hold=first)], b=[say("B.", hold=second)])
    chat = world.chat()
    chat.ask("root")
    first.release()
    assert acting.reached.wait(10)

    chat.cancel(chat.list("turns")[-1]["id"])
    second.release()

    chat.event("task.ended", 2)
    assert (len(chat.list("turns")), len(chat.list("mailbox"))) == (2, 1)


def test_the_root_hears_of_a_task_that_another_frame_stopped(world):
    with_subagents(world)
    by_prompt(world, root=[DIG, say("Started.")], dig=[say("Hm", hold=Hold())])
    chat = world.chat()
    chat.ask("root")
    wait_for(lambda: requests_of(world, "dig"))
    stop = call("stop_task", {"id": chat.list("tasks")[0]["id"]})
    world.server.script(delegate("tidy"), stop, say("Tidied."), say("I see."))

    chat.ask("Tidy up.")

    assert "ended: cancelled" in world.server.requests[-1].last_user_text

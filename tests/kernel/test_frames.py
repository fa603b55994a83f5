import json
from dataclasses import replace

import pytest

from tests.rig.scripts import by_prompt, delegate, job, requests_of, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, say

pytestmark = pytest.mark.both_databases


def test_a_child_has_its_own_agent_model_tools_and_history(world):
    other = {"name": "other", "api": "anthropic", "base_url": world.server.url, "model": "small"}
    with_subagents(
        world, helper={"model": "other", "tools": ["lookup"], "subagents": []}, models=[other]
    )
    by_prompt(
        world,
        root=[call("list_agents"), delegate("find"), say("All found.")],
        find=[call("lookup"), say("It is in Oslo.")],
    )
    chat = world.chat()

    turn = chat.ask("root")

    listed, answer = requests_of(world, "root")[-1].results
    assert json.loads(listed) == [{"name": "helper", "description": "Assists."}]
    assert answer == "It is in Oslo."
    first = requests_of(world, "find")[0]
    assert (first.api, first.instructions, first.tools) == ("anthropic", "You assist.", ["lookup"])
    assert first.messages == [("user", "find")]
    root, child = chat.list("frames")
    assert (child["parent"], child["agent"], child["depth"]) == (root["id"], "helper", 1)
    assert (root["status"], child["status"]) == ("idle", "ended")
    assert turn["usage"]["input_tokens"] == 500


def test_four_children_run_at_once_and_the_rest_queue(world):
    with_subagents(world)
    holds = {f"job{n}": Hold() for n in range(6)}
    by_prompt(
        world,
        root=[calls(*map(job, holds)), say("Done.")],
        **{name: [say(f"{name} done", hold=hold)] for name, hold in holds.items()},
    )
    chat = world.chat()
    chat.send("root")
    assert all(holds[f"job{n}"].reached.wait(10) for n in range(4))
    assert chat.statuses() == ["running"] * 4 + ["pending"] * 2

    holds["job2"].release()

    assert holds["job4"].reached.wait(10)
    assert chat.statuses()[5] == "pending"
    for hold in holds.values():
        hold.release()
    chat.ended()
    assert requests_of(world, "root")[-1].results == [f"{name} done" for name in holds]


def test_a_sub_agent_beyond_the_depth_gets_an_error_result(world):
    with_subagents(world)
    world.server.respond_with(lambda r: say(r.results[0]) if r.results else delegate("deeper"))
    chat = world.chat()

    assert "at most 5 levels" in chat.ask()["output"]
    assert [frame["depth"] for frame in chat.list("frames")] == [0, 1, 2, 3, 4, 5]


def test_frames_per_turn_are_capped_and_only_listed_agents_are_offered(world, settings):
    settings.LIMITS = replace(settings.LIMITS, frames_per_turn=2)
    with_subagents(world)
    jobs = [job("a", agent="support"), job("a"), job("a"), job("a")]
    by_prompt(world, root=[calls(*jobs), say("Done.")], a=[say("A.")])

    world.chat().ask("root")

    unlisted, *done, capped = requests_of(world, "root")[-1].results
    assert "The agents are: helper." in unlisted
    assert done == ["A.", "A."]
    assert "all of its 2 sub-agents" in capped


def test_a_decision_resumes_just_its_frame_while_siblings_go_on(world):
    with_subagents(world)
    busy = Hold()
    by_prompt(
        world,
        root=[calls(job("left"), job("right"), job("busy")), say("Done.")],
        left=[delegate("pay"), say("Left done.")],
        pay=[call("refund", {"amount": 1}), say("Paid.")],
        right=[call("ask_user", {"title": "T", "question": "Q?"}), say("Right done.")],
        busy=[say("Busy done.", hold=busy)],
    )
    chat = world.chat()
    chat.send("root")
    (approval,), (question,) = chat.pending(), chat.pending("questions")
    assert approval["agent_path"] == ["support", "helper", "helper"]
    assert world.all("approvals?status=pending", world.cast.admin) == [approval]
    assert chat.turn()["status"] == "running"

    world.decide(approval)

    chat.event("frame.ended", 2)
    busy.release()
    chat.waiting()
    assert len(requests_of(world, "right")) == len(requests_of(world, "busy")) == 1
    world.post(f"questions/{question['id']}/answer", {"text": "Yes."})
    chat.ended()
    assert requests_of(world, "root")[-1].results == ["Left done.", "Right done.", "Busy done."]


def test_after_a_crash_finished_children_are_kept_and_others_go_on(world):
    with_subagents(world)
    hold = Hold()
    by_prompt(
        world,
        root=[calls(job("quick"), job("slow")), say("Done.")],
        quick=[say("Quick done.")],
        slow=[call("notify"), say("Slow done.", hold=hold)],
    )
    chat = world.chat()
    chat.send("root")
    chat.event("frame.ended")
    assert hold.reached.wait(10)

    world.kernel.restart()
    hold.release()

    chat.ended()
    assert requests_of(world, "root")[-1].results == ["Quick done.", "Slow done."]
    assert (len(requests_of(world, "quick")), len(world.server.effects)) == (1, 1)


def test_a_cancel_reaches_every_frame_beneath(world):
    with_subagents(world)
    stream, tool = Hold(), Hold()
    world.server.tool("notify", hold=tool)
    by_prompt(
        world,
        root=[delegate("middle")],
        middle=[calls(job("talk"), job("act"), job("pay"))],
        talk=[say("Talking", hold=stream)],
        act=[call("notify")],
        pay=[call("refund", {"amount": 1})],
    )
    chat = world.chat()
    chat.send("root")
    (approval,) = chat.pending()
    wait_for(lambda: stream.reached.is_set() and tool.reached.is_set())

    chat.cancel()

    wait_for(lambda: stream.dropped.is_set() and tool.dropped.is_set())
    assert [frame["outcome"] for frame in chat.list("frames")[1:]] == ["cancelled"] * 4
    assert set(chat.statuses()) == {"cancelled"}
    assert world.get(f"approvals/{approval['id']}")["status"] == "cancelled"


@pytest.mark.parametrize(("last", "why"), [(fail(400), "failed"), (call("lookup"), "max_rounds")])
def test_an_unfinished_child_gives_its_caller_what_it_had(world, last, why):
    with_subagents(world, helper={"max_rounds": 2})
    world.server.tool("lookup", "Row 12")
    by_prompt(
        world,
        root=[delegate("find"), say("Partly.")],
        find=[call("lookup", {"order": "1"}, text="The first is in Oslo."), last],
    )
    chat = world.chat()

    assert chat.ask("root")["outcome"] == "completed"

    assert chat.statuses()[0] == "failed"
    (result,) = requests_of(world, "root")[-1].results
    assert all(part in result for part in (why, "The first is in Oslo.", "Row 12"))


def test_the_scratchpad_is_shared_and_todos_are_private(world):
    with_subagents(world)
    note = ("update_scratchpad", {"key": "customer", "value": "Prefers email"})
    plan = ("write_todos", {"todos": [{"content": "Root's own step", "status": "in_progress"}]})
    reply = ("update_scratchpad", {"key": "found", "value": "Order 7"})
    forget = ("update_scratchpad", {"key": "customer", "value": ""})
    by_prompt(
        world,
        root=[calls(note, plan), delegate("find"), call("write_todos", {"todos": []}), say("Ok")],
        find=[calls(reply, forget), say("Found.")],
    )
    chat = world.chat()

    chat.ask("root")

    child, after = requests_of(world, "find")[0].tail, requests_of(world, "root")[2].tail
    assert ("Prefers email" in child, "own step" in child) == (True, False)
    assert ("Order 7" in after, "own step" in after, "email" in after) == (True, True, False)
    assert [len(event["data"]["todos"]) for event in chat.events("todos.updated")] == [1, 0]


def test_notes_cannot_crowd_out_the_history(world):
    world.server.script(call("update_scratchpad", {"key": "k", "value": "x" * 20_000}), say("Oh."))
    chat = world.chat()

    chat.ask()

    assert (chat.statuses(), chat.snapshot()["scratchpad"]) == (["failed"], {})

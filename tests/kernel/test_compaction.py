import re
from dataclasses import replace

import pytest

from agents.models import Runner, Summary
from tests.rig.scripts import delegate, job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, say

pytestmark = pytest.mark.both_databases

WINDOW = {"context_window": 8000}
OVERFLOW = fail(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
AT_60, AT_80, AT_90 = ({"usage": (tokens, 10, 0)} for tokens in (4800, 6400, 7200))


def is_summary(request):
    return request.instructions.startswith("You write the summary")


class Model:
    """Summaries follow one script and rounds another, since the two may overlap."""

    def __init__(self, world, *rounds, summaries=()):
        self.script, self.summaries = list(rounds), list(summaries)
        self._server = world.server
        world.server.respond_with(self._respond)

    @property
    def rounds(self):
        return [request for request in self._server.requests if not is_summary(request)]

    @property
    def asked_to_summarise(self):
        return [request for request in self._server.requests if is_summary(request)]

    def _respond(self, request):
        if not is_summary(request):
            return self.script.pop(0)
        number = len(self.asked_to_summarise)
        return self.summaries.pop(0) if self.summaries else say(f"Summary {number}.")


def look(order, **options):
    return call("lookup", {"order": f"order-{order}"}, **options)


@pytest.fixture
def chat(world):
    world.configure(model=WINDOW, agent={"tools": ["lookup", "refund"]})
    world.server.tool("lookup", lambda arguments: f"{arguments['order']} " + "found " * 60)
    return world.chat()


def test_at_85_percent_a_summary_replaces_whole_rounds_but_not_the_request(world, chat):
    model = Model(world, look(1), look(2), look(3, **AT_90), say("Done."))

    turn = chat.ask("Check all three orders.")

    (asked,) = model.asked_to_summarise
    assert (asked.tools, "order-1" in asked.last_user_text) == ([], True)
    after = model.rounds[-1]
    assert after.instructions == "You help."
    assert [role for role, _ in after.messages] == ["user", "user", "assistant", "tool"]
    assert "Summary 1." in after.messages[0][1]
    assert after.messages[1] == ("user", "Check all three orders.")
    assert len(chat.list("messages")) == 5
    assert chat.event("compaction.started")["data"]["reason"] == "threshold"
    assert [summary["text"] for summary in chat.list("summaries")] == ["Summary 1."]
    assert turn["usage"]["input_tokens"] == 7200 + 4 * 100


def test_a_second_summary_builds_on_the_first_and_replaces_it_after_a_restart_too(world, chat):
    rounds = [look(1), look(2, **AT_90), look(3), look(4, **AT_90), call("refund", {"amount": 1})]
    model = Model(world, *rounds, say("Done."))
    chat.send("The request.")
    chat.waiting()
    world.kernel.restart()
    world.decide(chat.pending()[0])
    chat.ended()

    assert "Summary 1." in model.asked_to_summarise[1].last_user_text
    before, after = model.rounds[-2:]
    assert (b"Summary 2." in after.raw, b"Summary 1." in after.raw) == (True, False)
    assert after.messages[1] == ("user", "The request.")
    assert after.messages[:-2] == before.messages


def test_from_75_percent_the_summary_is_prepared_and_a_later_turn_uses_it(world, chat):
    slow = Hold()
    rounds = [look(1), look(2, **AT_80), say("Done.", **AT_90), say("Again.")]
    model = Model(world, *rounds, summaries=[say("Prepared.", hold=slow)])

    first = chat.ask()
    assert chat.events("compaction.started") == chat.list("summaries") == []
    slow.release()
    wait_for(lambda: Runner.objects.get().holder == "")
    world.kernel.restart()
    chat.ask("More.")

    assert len(model.asked_to_summarise) == 1
    assert "Prepared." in model.rounds[-1].messages[0][1]
    assert chat.turn(first["id"]) == first


def test_a_prepared_summary_is_thrown_away_if_the_model_changed(world, chat):
    model = Model(world, look(1), look(2, **AT_80), say("Done.", **AT_90), say("Again."))
    chat.ask()
    wait_for(Summary.objects.exists)
    world.configure(model=WINDOW | {"model": "another"})

    chat.ask("More.")

    assert "Summary 2." in model.rounds[-1].messages[0][1]
    assert Summary.objects.count() == 1


def test_a_switch_to_a_smaller_model_compacts_in_parts_with_the_cheaper_model(world, chat):
    def another(name, window):
        url = world.server.url
        return {"name": name, "api": "anthropic", "base_url": url, "model": name} | window

    world.configure()
    model = Model(world, *(say(f"Chapter {n}. " + "word " * 800, usage=None) for n in range(12)))
    for _ in range(12):
        chat.ask("Next.")
    world.configure(
        agent={"model": "small", "summary_model": "cheap"},
        models=[another("small", WINDOW), another("cheap", {"context_window": 4000})],
    )
    model.script.append(say("Fits."))

    assert chat.ask("Last.")["output"] == "Fits."

    parts = model.asked_to_summarise
    assert len(parts) > 2
    assert all(part.body["model"] == "cheap" and len(part.raw) < 4000 * 4 for part in parts)
    assert f"Summary {len(parts) - 1}." in parts[-1].last_user_text
    assert chat.event("compaction.started")["data"]["reason"] == "model"


def test_an_overflow_compacts_retries_and_learns_the_window(world, chat):
    error = {"type": "exceed_context_size_error", "message": "Too large.", "n_ctx": 4096}
    model = Model(world, look(1), look(2), fail(500, {"error": error}), say("Done."))

    assert chat.ask()["outcome"] == "completed"

    assert chat.event("compaction.started")["data"] | {"tokens": 0} == {
        "reason": "overflow",
        "window": 4096,
        "tokens": 0,
    }
    assert len(model.rounds[-1].raw) < len(model.rounds[-2].raw)


@pytest.mark.parametrize("rounds", [0, 3])
def test_when_compaction_frees_nothing_the_turn_fails_and_says_why(world, chat, rounds):
    model = Model(world, *map(look, range(rounds)), *[OVERFLOW] * 10)

    error = chat.ask()["error"]

    assert (error["code"], "could not make it fit" in error["message"]) == (
        "context_overflow",
        True,
    )
    assert len(model.rounds) <= rounds + 4


@pytest.mark.parametrize(
    ("summary", "why"),
    [
        (fail(400, "Out of order."), "Out of order"),
        (say("Half a summ", stop="length"), "cut off"),
        (say(""), "no summary"),
        (say("Long. " * 2000), "no shorter"),
        (say("Slow", hold=Hold()), "within 1 seconds"),
    ],
)
def test_a_failed_summary_leaves_the_history_and_the_turn_goes_on(
    world, chat, settings, summary, why
):
    if why.startswith("within"):
        settings.LIMITS = replace(settings.LIMITS, summary_seconds=1)
    rounds = [look(1), look(2, **AT_90), look(3, **AT_90), say("Done.")]
    model = Model(world, *rounds, summaries=[summary])

    assert chat.ask()["outcome"] == "completed"

    (ended,) = chat.events("compaction.ended")
    assert (ended["data"]["status"], why in ended["data"]["message"]) == ("failed", True)
    assert (len(model.rounds[-1].results), len(model.asked_to_summarise)) == (3, 1)


def test_compaction_on_request_works_between_turns_and_during_a_wait(world, chat):
    model = Model(world, say("Hello."), look(1), call("refund", {"amount": 1}), say("Done."))
    world.post(f"{chat.path}/compact", status=202)
    chat.ask("Hi.")

    world.post(f"{chat.path}/compact", status=202)

    assert chat.event("compaction.ended")["data"]["status"] == "done"
    chat.send("Refund it.")
    chat.waiting()
    assert len(model.rounds[1].messages) == 2
    world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended", 2)
    world.decide(chat.pending()[0])
    assert chat.ended()["outcome"] == "completed"


@pytest.mark.parametrize("way", ["crash", "cancel"])
def test_a_compaction_that_is_interrupted_ends_once(world, chat, way):
    slow = Hold()
    Model(world, look(1), look(2, **AT_90), say("Done."), summaries=[say("Slow", hold=slow)])
    chat.send()
    assert slow.reached.wait(10)

    world.kernel.restart() if way == "crash" else chat.cancel()

    chat.ended()
    assert slow.dropped.wait(10)
    statuses = [event["data"]["status"] for event in chat.events("compaction.ended")]
    assert statuses == ["done" if way == "crash" else "cancelled"]


def test_a_sub_agent_is_compacted_too(world, chat):
    with_subagents(world, model=WINDOW)
    model = Model(world, delegate("The job."), look(1), look(2, **AT_90), say("Found."), say("Ok."))

    chat.ask()

    assert chat.event("compaction.ended")["frame"] == chat.list("frames")[1]["id"]
    assert model.rounds[3].messages[1] == ("user", "The job.")


def test_an_oversized_result_is_stored_whole_and_can_be_read_on(world, chat):
    whole = "".join(f"line {n}\n" for n in range(3000))
    world.server.tool("lookup", whole)

    def respond(request):
        if not request.results:
            return look(1)
        if len(request.results) == 2:
            return say("Read.")
        stored_as, offset = re.search(r'id "(.*?)" and offset (\d+)', request.results[0]).groups()
        return call("read_result", {"id": stored_as, "offset": int(offset)})

    world.server.respond_with(respond)

    chat.ask()

    shown, more = world.server.requests[-1].results
    assert len(shown) < 8000 / 5 * 4
    assert shown.endswith("line 2999\n")
    assert whole.startswith(shown.split("\n[…")[0] + more.split("\n[")[0])
    assert chat.list("calls")[0]["result"] == whole
    assert ["read_result" in r.tools for r in world.server.requests] == [False, True, True]


def test_an_oversized_message_is_stored_whole_and_sent_abridged(world, chat):
    text = "Start. " + "文" * 100_000 + " End."
    world.server.script(say("Seen."))

    chat.ask(text)

    sent = world.server.requests[0].last_user_text
    assert (sent[:6], sent[-4:], "read_result" in sent) == ("Start.", "End.", True)
    assert len(sent) < 8000
    assert chat.list("messages")[0]["text"] == text


def test_old_bulky_results_are_trimmed_in_steps(world, chat):
    world.configure(model={"context_window": 30_000})
    world.server.tool("lookup", lambda arguments: arguments["order"] + " bulk" * 1000)
    model = Model(world, *(look(n, usage=None) for n in range(30)), say("Done."))

    chat.ask()

    trimmed = [sum("left out" in result for result in r.results) for r in model.rounds]
    assert 2 <= len(set(trimmed)) - 1 <= 6
    assert not any("left out" in request.results[-1] for request in model.rounds[1:])
    assert model.asked_to_summarise == []


def refusing_what_does_not_fit(world, answer):
    def respond(request):
        if len(request.raw) > 8000 * 3.6:
            return OVERFLOW
        return replace(say("Summary.") if is_summary(request) else answer(request), usage=None)

    world.server.respond_with(respond)


def test_large_messages_that_were_never_answered_do_not_block_the_session(world, chat):
    refusing_what_does_not_fit(world, lambda request: say("Fine."))
    world.server.script(fail(400))
    log = "a log line " * 2000

    outcomes = [chat.ask(text)["outcome"] for text in (log, log, "Hi.")]

    assert outcomes == ["failed", "completed", "completed"]


def test_more_task_results_at_once_than_the_window_holds_are_summarised(world, chat):
    with_subagents(world, {"tools": ["refund"]}, helper={"tools": []}, model=WINDOW)
    start = calls(*[job("Dig.", background=True)] * 6, ("refund", {"amount": 1}))

    def answer(request):
        if request.instructions == "You assist.":
            return say("finding " * 1000)
        return start if len(request.messages) == 1 else say("Fine.")

    refusing_what_does_not_fit(world, answer)
    chat.send()
    chat.event("task.ended", 6)
    world.decide(chat.pending()[0])

    assert chat.ended()["outcome"] == "completed"


def test_a_requested_compaction_does_not_keep_a_cancelled_stream_open(world, chat):
    hold = Hold()
    Model(world, say("A long answer", hold=hold))
    chat.send()
    assert hold.reached.wait(10)
    world.post(f"{chat.path}/compact", status=202)

    chat.cancel()

    assert hold.dropped.wait(10)

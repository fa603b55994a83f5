import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from agents.models import ModelCall, Turn
from approvals.timeline import pages, reading
from approvals.timeline.axis import Axis
from approvals.timeline.building import apportion
from approvals.timeline.spans import Activity, Kind, Span
from approvals.usage.scales import lasting
from tests.kernel.test_compaction import is_summary
from tests.rig.scripts import by_prompt, job, with_subagents
from tests.scripted import Hold, call, calls, fail, say
from tests.sharing.company import share, unshare
from tests.web.reading import count_queries, read

START = datetime(2026, 3, 1, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


def span(activity, start, end, id="", **fields):
    return Span(id, Kind.CALL, "", "", None, at(start), at(end), activity, **fields)


def outline(timeline):
    return [
        f"{'  ' * s['depth']}{s['kind']} {s['name'] or '-'} {s['status'] or '-'}"
        + " open" * (s["ended_at"] is None)
        for s in timeline["results"]
    ]


@pytest.mark.both_databases
def test_a_timeline_follows_a_turn_while_it_waits_and_its_task_afterwards(world, api, signed_in):
    with_subagents(world)
    hold = Hold()
    by_prompt(
        world,
        root=[calls(job("ask"), job("dig", background=True, title="<b>Dig")), say("Done.")],
        ask=[call("refund", {"amount": 5}, usage=(90, 10, 40)), say("Paid.")],
        dig=[say("Dug.", hold=hold)],
    )
    world.server.script(fail(500))
    chat = world.chat()
    turn = chat.send("root")["turn"]
    path = f"turns/{turn}/timeline"
    chat.waiting()
    assert hold.reached.wait(20)
    queued = chat.send("Later.", mode="queue")["turn"]

    assert outline(world.get(f"turns/{queued}/timeline")) == ["queue - - open"]
    assert "Queued Waiting" in read(signed_in(world.cast.owner), f"/turns/{queued}/timeline").text
    chat.cancel(queued)
    assert outline(world.get(path)) == [
        "frame support waiting open",
        "  model_call main failed",
        "  retry main -",
        "  model_call main succeeded",
        "  call delegate running open",
        "  call delegate succeeded",
        "  frame helper running open",
        "    model_call main succeeded",
        "    request refund pending open",
        "  frame helper running open",
        "    model_call main running open",
    ]

    world.decide(chat.pending()[0])
    ended = chat.ended(turn)
    timeline = world.get(path)
    steps = timeline["results"]
    assert [step["background"] for step in steps if step["ended_at"] is None] == [True, True]
    assert (steps[7]["cached_tokens"], steps[7]["cost"]) == (40, None)
    assert (steps[8]["status"], steps[8]["settled_by"]) == ("approved", "owner")
    assert timeline["until"] == ended["ended_at"]
    row = Turn.objects.get(id=turn)
    seconds = timeline["seconds"]
    assert sum(seconds.values()) == pytest.approx((row.ended_at - row.created_at).total_seconds())
    assert min(seconds["people"], seconds["models"], seconds["tools"]) > 0

    browser = signed_in(world.cast.owner)
    page = read(browser, f"/{path}")
    assert "a task of its goes on" in page.text
    assert "helper: <b>Dig" in page.text
    assert "90 in (40 cached), 10 out CostUnknown" in page.text
    assert not page.values("style")
    assert f"/{path}" in read(browser, f"/sessions/{chat.id}").values("href")
    for stranger in (world.cast.teammate, world.cast.admin, world.cast.outsider):
        assert api(stranger).get(f"/api/v1/{path}").status_code == 404
        assert signed_in(stranger).get(f"/{path}").status_code == 404
    assert api(None).get(f"/api/v1/{path}").status_code == 401


def test_a_reader_has_the_timeline_and_its_calls_for_as_long_as_the_share(world, signed_in):
    world.server.script(call("lookup", {"order": "A1"}), say("Done."))
    chat, reader = world.chat(), world.cast.teammate
    path, browser = f"turns/{chat.ask()['id']}/timeline", signed_in(reader)
    shared = share(chat, access="read")

    assert world.get(path, reader) == world.get(path)
    links = [link for link in read(browser, f"/{path}").values("href") if "/calls/" in link]
    arguments, result = (browser.get(link) for link in links)
    assert json.loads(arguments.text) == {"order": "A1"}
    assert result.text == chat.list("calls")[0]["result"]

    unshare(chat, shared)
    addresses = [f"/{path}", f"/api/v1/{path}", *links]
    assert {browser.get(address).status_code for address in addresses} == {404}


def test_compactions_and_holds_are_steps(world, signed_in):
    world.configure(budgets=[{"name": "cap", "per": "turn", "tokens": 1000}])
    world.server.script(
        say("Long. " * 2000, usage=(10, 10, 0)),
        fail(400, "prompt is too long"),
        say("A summary.", usage=(10, 10, 0)),
        call("nothing", usage=(2000, 10, 0)),
    )
    chat = world.chat()
    chat.ask()
    path = f"turns/{chat.send()['turn']}/timeline"
    chat.waiting()

    assert is_summary(world.server.requests[2])
    assert sorted(outline(world.get(path))[1:]) == [
        "  call nothing failed",
        "  compaction - done",
        "  hold - - open",
        "  model_call main failed",
        *["  model_call main succeeded"] * 2,
        "  request - pending open",
    ]
    chat.cancel()
    assert all(step["ended_at"] for step in world.get(path)["results"])
    page = read(signed_in(world.cast.owner), f"/{path}").text
    assert all(words in page for words in ("(summary)", "Not run", "budget cap", " after"))


def test_a_long_turn_is_paged_and_read_only_up_to_a_limit(world, signed_in, monkeypatch):
    world.server.script(say("Done."))
    chat = world.chat()
    turn = chat.ask()["id"]
    path, browser = f"turns/{turn}/timeline", signed_in(world.cast.owner)
    queries = count_queries(browser, f"/{path}")
    first = ModelCall.objects.get()
    ModelCall.objects.bulk_create(
        ModelCall(
            session_id=chat.id,
            turn_id=turn,
            frame_id=chat.id,
            model=f"m{n}",
            created_at=first.created_at + timedelta(microseconds=n),
        )
        for n in range(1, 30)
    )
    monkeypatch.setattr(pages, "PAGE_SPANS", 10)
    monkeypatch.setattr(reading, "MOST_ROWS", 25)

    assert [step["name"] for step in world.all(f"{path}?limit=10")[2:]] == [
        f"m{n}" for n in range(1, 25)
    ]
    assert world.get(path)["truncated"]
    last = read(browser, f"/{path}?page=99").text
    assert "Steps 21 to 26 of 26" in last
    assert "too many steps" in last
    assert count_queries(browser, f"/{path}") == queries
    ModelCall.objects.exclude(id=first.id).delete()  # No event tells of them.


def test_each_instant_is_counted_once():
    spans = [
        span(Activity.MODELS, -1, 2),
        span(Activity.TOOLS, 2, 5),
        span(Activity.TOOLS, 3, 6),
        span(Activity.PEOPLE, 2, 10),
        span(Activity.TOOLS, 10, 30, id="asks"),
        span(Activity.PEOPLE, 12, 29, details={"call": "asks"}),
        span(Activity.TASKS, 31, 99, background=True),
        span(Activity.MODELS, 31, 99, background=True),
    ]

    spent = {activity: time for activity, time in apportion(spans, at(0), at(40)).items() if time}

    assert spent == {"models": 2, "tools": 7, "people": 21, "tasks": 9, "other": 1}


@pytest.mark.parametrize("slow", [Activity.PEOPLE, Activity.TOOLS])
def test_hours_are_folded_so_that_milliseconds_show(slow):
    ends = [0, 0.2, 10_800.2, 10_800.25, 14_400.25, 14_400.5]
    activities = [Activity.MODELS, slow, Activity.TOOLS, slow, Activity.MODELS]
    spans = [span(each, *times) for each, times in zip(activities, pairwise(ends), strict=True)]

    axis = Axis(spans, START)

    widths = [axis.place(each.end) - axis.place(each.start) for each in spans]
    assert widths == pytest.approx([33.6, 8, 8.4, 8, 42])
    assert [label.text for label in axis.labels] == ["0", "3 h", "+200 ms"]
    assert not Axis([span(Activity.MODELS, n * 20, n * 20 + 19) for n in range(9)], START).folds
    assert Axis([span(Activity.TOOLS, 0, 0)], START).place(at(5)) == 0


def test_lengths_of_time_round_into_the_next_unit():
    assert list(map(lasting, (0.0004, 0.9996, 2.54, 59.97, 3599.6, 12_000, 90_000))) == [
        *("0 ms", "1 s", "2.5 s", "1 min", "1 h", "3 h 20 min", "1 d 1 h")
    ]

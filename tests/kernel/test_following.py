"""A follower gets every event and all of the text, whichever pushes are lost."""

import asyncio
import itertools

import pytest
from asgiref.sync import async_to_sync

from agents.events.following import follow_session
from agents.models import Session
from signoff import push
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("lost", ["none", "deltas", "events", "every other"])
def test_lost_pushes_leave_no_gap(world, monkeypatch, lost):
    count, publish = itertools.count(), push.Feed.publish

    def lossy(feed, key, message):
        losses = {"deltas": "text" in message, "events": "seq" in message}
        if not (losses | {"every other": next(count) % 2}).get(lost):
            publish(feed, key, message)

    monkeypatch.setattr(push.Feed, "publish", lossy)
    monkeypatch.setattr(push, "CHECK_SECONDS", 0.05)
    hold, answer, seen = Hold(), "One two three, four five six.", []
    world.server.script(call("lookup"), say(answer, hold=hold))
    chat = world.chat()

    async def follow(session_id):
        async for event in follow_session(session_id, 0):
            seen.append(event)
            if event["type"] == "turn.ended":
                return

    def text():
        return "".join(event["data"]["text"] for event in seen if event["type"] == "text.delta")

    following = asyncio.run_coroutine_threadsafe(
        follow(Session.objects.get().id), world.kernel.loop
    )
    chat.send()
    wait_for(lambda: text() == answer[: len(answer) // 2])
    hold.release()
    following.result(20)

    assert [event for event in seen if event["seq"]] == chat.events()
    assert text() == answer


def test_a_request_made_in_this_process_waits_on_the_loop_that_hears_pushes(world):
    async def view():
        return asyncio.get_running_loop()

    assert async_to_sync(view)() is world.kernel.loop

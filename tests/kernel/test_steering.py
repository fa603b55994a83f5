from dataclasses import replace

import pytest

from agents.actions import post_message
from agents.models import Session
from tests.scripted import Hold, call, fail, say

pytestmark = pytest.mark.both_databases


def busy_chat(world, *following, first=None):
    hold = Hold()
    world.server.script(replace(first or say("First answer."), hold=hold), *following)
    chat = world.chat()
    turn = chat.send("First.")["turn"]
    assert hold.reached.wait(10)
    return chat, turn, hold


def test_a_message_enters_at_the_next_round(world):
    chat, turn, hold = busy_chat(world, say("Done."), first=call("lookup"))

    accepted = chat.send("Use the other order.")
    hold.release()

    assert (accepted["turn"], chat.ended()["output"]) == (turn, "Done.")
    assert world.server.requests[1].messages[2:] == [
        ("tool", "ok"),
        ("user", "Use the other order."),
    ]
    assert [message["role"] for message in chat.list("messages")] == ["user", "assistant"] * 2
    assert chat.list("messages")[2]["id"] == accepted["id"]


def test_a_message_during_the_last_model_call_is_answered_in_the_same_turn(world):
    chat, turn, hold = busy_chat(world, say("And in French."))

    chat.send("Also in French.")
    hold.release()

    assert chat.ended(turn)["output"] == "And in French."
    assert len(chat.list("turns")) == 1


def test_queued_messages_get_turns_of_their_own_in_order(world):
    chat, first, hold = busy_chat(world, say("Second answer."), say("Third answer."))

    second, third = (chat.send(text, mode="queue")["turn"] for text in ("Second.", "Third."))

    assert chat.turn(second)["status"] == "queued"
    assert world.get(chat.path)["active_turn"] == first
    hold.release()
    outputs = [chat.ended(turn)["output"] for turn in (first, second, third)]
    assert outputs == ["First answer.", "Second answer.", "Third answer."]


def test_a_message_can_be_withdrawn_until_it_is_taken(world):
    chat, first, hold = busy_chat(world)
    steering, queued = chat.send("Oops."), chat.send("Later.", mode="queue")
    cancelled = chat.send("Much later.", mode="queue")

    def withdraw(message):
        return world.client().delete(f"/api/v1/{chat.path}/messages/{message['id']}").status_code

    assert [withdraw(steering), withdraw(queued), withdraw(queued)] == [204, 204, 404]
    assert withdraw(chat.list("messages")[0]) == 409
    chat.cancel(cancelled["turn"])
    hold.release()

    assert chat.ended(first)["outcome"] == "completed"
    assert [turn["outcome"] for turn in chat.list("turns")[1:]] == ["cancelled", "cancelled"]
    assert len(world.server.requests) == 1


@pytest.mark.parametrize("way", ["cancelled", "failed"])
def test_a_message_left_when_a_turn_ends_gets_a_new_turn(world, way):
    chat, first, hold = busy_chat(world, first=say("Broken", cut=True))
    world.server.script(*[fail(400)] * (way == "failed"), say("Read it."))
    chat.send("Do not lose this.")

    chat.cancel(first) if way == "cancelled" else hold.release()

    assert chat.ended(first)["outcome"] == way
    assert chat.event("turn.ended", 2)["data"]["output"] == "Read it."
    assert world.server.requests[-1].last_user_text == "Do not lose this."


def test_another_persons_message_never_joins_the_turn(world):
    chat, first, hold = busy_chat(world, say("For the teammate."))

    world.post(f"{chat.path}/shares", {"team": True, "access": "take_part"})
    theirs = post_message(world.cast.teammate, Session.objects.get(), "Me too.")
    hold.release()

    assert chat.ended(first)["output"] == "First answer."
    assert chat.ended(str(theirs.turn_id))["actor"] == "teammate"


def test_the_queue_has_a_limit(world, settings):
    settings.LIMITS = replace(settings.LIMITS, queued_messages=2)
    chat, _, _ = busy_chat(world)
    chat.send("One.")
    chat.send("Two.", mode="queue")

    refusal = world.post(f"{chat.path}/messages", {"text": "Three."}, status=429)

    assert "at most 2 queued messages" in refusal["detail"]


def test_a_message_that_is_left_over_keeps_its_place_in_the_queue(world):
    chat, _, hold = busy_chat(world, say("Two."), say("Three."), first=say("Cut", stop="length"))
    chat.send("Second.")
    chat.send("Third.", mode="queue")

    hold.release()

    chat.event("turn.ended", 3)
    said = [message["text"] for message in chat.list("messages") if message["author"]]
    assert said == ["First.", "Second.", "Third."]

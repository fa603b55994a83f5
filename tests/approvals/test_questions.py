import pytest

from tests.scripted import call, say

pytestmark = pytest.mark.both_databases

ASK = call("ask_user", {"title": "Colour", "question": "Which?", "suggestions": ["Red", "Blue"]})


def test_a_question_outlasts_a_restart_and_its_answer_is_the_result(world):
    world.server.script(ASK, say("Green it is."))
    chat = world.chat()
    chat.send()
    chat.waiting()
    (question,) = chat.pending("questions")
    assert (question["title"], question["suggestions"]) == ("Colour", ["Red", "Blue"])
    world.kernel.restart()
    path = f"questions/{question['id']}/answer"

    world.post(path, {"text": " "}, status=400)
    assert world.post(path, {"text": " Green\n"})["status"] == "answered"
    world.post(path, {"text": "Red"}, status=409)

    assert chat.ended()["outcome"] == "completed"
    assert world.server.requests[-1].results == [" Green\n"]


def test_a_cancel_closes_the_question(world):
    world.server.script(ASK)
    chat = world.chat()
    chat.send()
    (question,) = chat.pending("questions")

    chat.cancel()

    assert chat.event("question.closed")["data"]["status"] == "cancelled"
    world.post(f"questions/{question['id']}/answer", {"text": "Red"}, status=409)


def test_nobody_is_asked_in_an_unattended_session(world):
    world.server.script(ASK, say("I chose red."))

    assert world.chat(unattended=True).ask()["outcome"] == "completed"
    assert "Nobody is present" in world.server.requests[-1].results[0]
    assert world.all("questions") == []

from datetime import timedelta

import pytest
from django.db.models import Q
from django.utils import timezone

from agents.kernel import titling
from agents.models import Runner
from approvals.models import Spend
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, fail, say
from tests.sessions.test_lists import patch

JOB = {"jobs": [{"name": "write_titles", "model": "main"}]}


def is_title(request):
    return request.instructions.startswith("You write the title")


def with_titler(world, *titles, rounds=None, **changes):
    world.configure(**JOB, **changes)
    titles = iter(titles)
    world.server.respond_with(lambda r: next(titles) if is_title(r) else rounds or say("Done."))


def title_at_rest(chat):
    at_work = ~Q(holder="") | Q(due_at__lte=timezone.now() + timedelta(minutes=1))
    wait_for(lambda: not Runner.objects.filter(at_work, id=chat.id).exists())
    return chat.world.get(chat.path)["title"]


def test_a_model_names_a_session_once_without_holding_up_its_turns(world):
    slow = Hold()
    with_titler(world, say("Refund for Kim", hold=slow))
    chat = world.chat()

    first = chat.ask("Please refund Kim.")
    wait_for(slow.reached.is_set)
    assert chat.ask("Thanks.")["outcome"] == "completed"
    assert world.get(chat.path)["title"] == "Please refund Kim."
    slow.release()

    updated = chat.event("session.updated")["data"]
    assert (updated["title"], updated["by"]) == (title_at_rest(chat), None)
    assert updated["title"] == "Refund for Kim"
    [asked] = filter(is_title, world.server.requests)
    assert "user: Please refund Kim.\n\nassistant: Done." in asked.last_user_text
    metered = chat.list("model-calls")[-1]
    assert (metered["purpose"], metered["turn"]) == ("title", None)
    assert chat.turn(first["id"])["usage"] == first["usage"]
    assert Spend.objects.get(account="team").tokens == 3 * 120


def test_a_persons_title_stands(world):
    slow = Hold()
    with_titler(world, say("The model's", hold=slow), rounds=call("refund", {"amount": 1}))
    given, renamed = world.chat(title="Given"), world.chat()
    given.send()
    renamed.send()
    renamed.waiting()
    wait_for(slow.reached.is_set)
    patch(renamed, title="Go.")
    slow.release()

    assert (title_at_rest(given), title_at_rest(renamed)) == ("Given", "Go.")
    assert len(list(filter(is_title, world.server.requests))) == 1


def test_the_first_message_stays_the_title_when_no_other_can_be_had(world, monkeypatch):
    def title():
        chat = world.chat()
        chat.send("First words")
        return title_at_rest(chat), chat.turn()["outcome"]

    replies = [fail(400), say("Cut o", stop="length"), say(" "), say("Never", hold=Hold())]
    with_titler(world, *replies)
    assert [title() for _ in range(3)] == [("First words", "completed")] * 3
    monkeypatch.setattr(titling, "PATIENCE_SECONDS", 0)
    assert title() == ("First words", "completed")

    monkeypatch.setattr(titling, "PATIENCE_SECONDS", 60)
    world.server.requests.clear()
    one_round = Spend.objects.filter(account="team").latest("day").tokens + 100
    with_titler(world, budgets=[{"name": "cap", "per": "day", "tokens": one_round}])
    assert title() == ("First words", "completed")
    with_titler(world, pauses=["*"])
    assert title() == ("First words", None)
    assert not any(map(is_title, world.server.requests))


@pytest.mark.parametrize(
    "answer",
    [
        '"Kim\'s refund."',
        "**Title:** Kim's refund\n\nIt names the subject.",
        "Here is a title:\r\n\r\n# Kim's  refund",
        "Title: \u201cKim's refund\u201d",
    ],
)
def test_what_a_model_puts_around_a_title_is_dropped(answer):
    assert titling._as_title(answer) == "Kim's refund"

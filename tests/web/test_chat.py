import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.attachments.models import Attachment
from agents.models import Mail, Runner, Session
from agents.sharing.models import Access, Share
from agents.web import transcript
from tests.attachments.samples import attach
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, refuse, say
from tests.web.reading import HTMX, count_queries, read


@pytest.fixture
def owner(cast, signed_in):
    return signed_in(cast.owner)


def items(page):
    return [a["id"] for _, a in page.elements if a.get("class") == "item" and "data-order" in a]


@pytest.mark.both_databases
def test_a_long_session_costs_the_queries_of_a_short_one(world, server, owner):
    chat = world.chat()

    def converse(turns):
        for _ in range(turns):
            lookups = (("lookup", {"order": str(number)}) for number in range(10))
            server.script(calls(*lookups, ("refund", {"amount": 1})), say("Done."))
            chat.send()
            world.decide(chat.pending()[0])
            chat.ended()
        return [count_queries(owner, f"/{chat.path}{part}") for part in ("", "/changes")]

    short = converse(1)
    assert converse(7) == short
    assert max(short) <= 45

    latest = read(owner, f"/{chat.path}")
    earlier = read(owner, *latest.values("data-earlier"))
    assert len(items(latest)) == transcript.ITEMS_PER_PAGE
    assert not earlier.values("data-earlier")
    assert items(earlier) + items(latest) == items(read(owner, f"/{chat.path}/changes"))


def test_a_page_that_is_far_behind_catches_up_in_steps(world, server, owner, monkeypatch):
    monkeypatch.setattr(transcript, "EVENTS_PER_UPDATE", 3)
    server.script(call("lookup"), say("Done."))
    chat = world.chat()
    chat.ask()
    seq, added, steps = "0", [], 0
    while int(seq) < chat.snapshot()["seq"]:
        changes = read(owner, f"/{chat.path}/changes?after={seq}")
        [seq], added, steps = changes.values("data-seq"), added + items(changes), steps + 1
    assert steps > 1
    assert added == items(read(owner, f"/{chat.path}"))
    assert owner.get(f"/{chat.path}/changes?after=soon").status_code == 400


@pytest.mark.parametrize(
    ("prices", "usage", "shown"),
    [
        ({"input": 3, "output": 15}, (2000, 100, 0), "2,000 tokens in, 100 out $0.0075"),
        ({"input": 0.01, "output": 0.01}, (200, 10, 0), "10 out under $0.0001"),
        (None, (2000, 100, 500), "(500 cached), 100 out cost unknown"),
        ({"input": 3, "output": 15}, None, "usage not reported"),
    ],
)
def test_a_cost_that_is_small_or_unknown_is_not_shown_as_free(
    world, server, owner, prices, usage, shown
):
    world.configure(model=prices and {"prices": prices})
    server.script(say("Done.", usage=usage))
    chat = world.chat()
    chat.ask()
    assert shown in read(owner, f"/{chat.path}").text


def test_each_way_of_falling_short_gives_its_reason(world, server, owner):
    world.configure(agent={"max_rounds": 1})
    server.script(refuse("I will not."), say("As I was say", stop="length"), call("lookup"))
    chat = world.chat()
    turns = [chat.ask() for _ in range(3)]
    text = read(owner, f"/{chat.path}").text
    for words, turn in zip(["Refused", "Cut off", "Out of rounds"], turns, strict=True):
        assert f"{words}. {turn['error']['message']}" in text


def test_notices_and_notes_show_but_not_as_the_users_words(world, server, owner):
    hold = Hold()
    server.script(say("Short of input.", usage=(10, 5, 0)), say("Interrupted.", hold=hold))
    chat = world.chat()
    chat.ask("Many words. " * 3000)
    chat.send()
    assert hold.reached.wait(20)
    chat.cancel()
    page = read(owner, f"/{chat.path}")
    assert chat.event("notice")["data"]["message"] in page.text
    assert "Note from Signoff to the agent The user interrupted" in page.text
    assert page.values("class").count("bubble") == 2


def test_the_page_holds_the_answer_so_far_and_admits_that_its_worker_is_gone(world, server, owner):
    server.script(say("Half of it, and the rest.", hold=Hold()))
    chat = world.chat()
    chat.send()
    wait_for(lambda: world.draft_of(chat))
    world.kernel.crash()
    assert "Half of it," in read(owner, f"/{chat.path}").text
    assert "Thinking" in read(owner, f"/{chat.path}").text

    Runner.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    assert "Waiting for a worker" in read(owner, f"/{chat.path}").text


def test_a_refused_message_says_why_and_leaves_nothing(world, server, owner, settings):
    settings.LIMITS = replace(settings.LIMITS, message_bytes=20, queued_messages=1)
    assert owner.post("/sessions", {"agent": "support", "text": "x" * 21}).status_code == 413
    assert owner.post("/sessions", {"agent": "support", "text": " \r\n"}).status_code == 400
    assert not Session.objects.exists()

    server.script(call("refund", {"amount": 1}))
    chat = world.chat()
    chat.send()
    chat.pending()
    assert owner.post(f"/{chat.path}/messages", {"text": "yes\r\nplease\0"}).url == f"/{chat.path}"
    refused = owner.post(f"/{chat.path}/messages", {"text": "Yes!"}, headers=HTMX)
    assert (refused.status_code, "at most 1 queued" in refused.text) == (429, True)
    assert Mail.objects.get().text == "yes\nplease\ufffd"


def test_a_scripted_model_is_labelled_and_is_not_the_first_choice(world, owner):
    world.configure(models=[{"name": "script", "api": "demo"}], helper={"model": "script"})
    home = read(owner, "/")
    assert "helper Scripted" in home.text
    assert [a["value"] for _, a in home.elements if "checked" in a] == ["support"]
    assert "not a language model" in read(owner, f"/{world.chat('helper').path}").text
    assert "Scripted" not in read(owner, f"/{world.chat('support').path}").text


def test_the_agent_last_used_is_offered_first(world, owner):
    for name in ("support", "helper"):
        world.chat(name)
        assert [a["value"] for _, a in read(owner, "/").elements if "checked" in a] == [name]


def test_the_sidebar_marks_sessions_that_run_or_wait(world, server, owner):
    server.script(say("Done."), call("refund", {"amount": 1}), say("Busy.", hold=Hold()))
    world.chat().ask("Ended")
    waiting = world.chat()
    waiting.send("Waits")
    waiting.waiting()
    world.chat().send("Runs")
    sidebar = read(owner, "/sessions/recent")
    assert "Runs Waits Ended" in sidebar.text
    assert sidebar.values("title") == ["Running", "Waiting"]


def test_files_are_listed_once_and_each_change_is_shown_once(world, server, owner):
    world.configure(agent={"tools": ["write_file", "edit_file"]})
    edit = {"path": "./notes/a b.txt", "old_text": "two", "new_text": "three"}
    server.script(call("write_file", {"path": "notes/a b.txt", "content": "one\ntwo\n"}))
    server.script(call("edit_file", edit), call("edit_file", {"path": 7}), say("Done."), say("Hi."))
    chat = world.chat()
    chat.send(attachments=[attach(world)])
    [approval] = chat.pending()
    card = read(owner, f"/inbox/{approval['id']}").text
    assert re.search(r"a b.txt What would change.* two Exact arguments .* content one two", card)
    world.decide(approval)
    world.decide(chat.pending()[0])
    chat.ended()
    Attachment.objects.update(image=None, image_size=0)

    page = read(owner, f"/{chat.path}")
    assert "./notes/a b.txt Exact arguments two three" in page.text
    assert "Its preview was removed" in page.text
    assert not [source for source in page.values("src") if "/attachments/" in source]
    assert re.search(r"Files a b.txt Edited \S+ Attached Background", page.text)
    [link] = [link for link in page.values("href") if "/download" in link]
    assert link == "/files/download?path=notes%2Fa+b.txt"

    seq = chat.snapshot()["seq"]
    chat.ask()
    assert "Edited" in read(owner, f"/{chat.path}/changes").text
    assert "Edited" not in read(owner, f"/{chat.path}/changes?after={seq}").text


def test_context_use_follows_answers_and_compaction_and_cost_adds_up(world, server, owner):
    world.configure(model={"context_window": 10_000, "prices": {"input": 10, "output": 10}})
    server.script(say("Yes. " * 400, usage=(1000, 500, 0)), say("No.", usage=(2400, 100, 0)))
    chat = world.chat()
    assert "of context" not in read(owner, f"/{chat.path}").text
    chat.ask(), chat.ask()
    assert "25% of context $0.04" in read(owner, f"/{chat.path}").text

    server.script(say("Summary.", usage=None))
    world.post(f"{chat.path}/compact", status=202)
    after = chat.event("compaction.ended")["data"]["tokens_after"]
    text = read(owner, f"/{chat.path}").text
    assert f"About {after:,} of 10,000 tokens" in text
    assert "at least $0.04" in text


def test_a_teammate_is_told_whose_turn_it_is_and_is_offered_only_what_works(
    world, server, cast, signed_in
):
    server.script(call("ask_user", {"title": "Sure?", "question": "Are you?"}), fail(400))
    chat, teammate = world.chat(), signed_in(cast.teammate)
    Share.objects.create(team=cast.owner.team, session_id=chat.id, access=Access.TAKE_PART)
    chat.send(attachments=[attach(world)])
    [question] = chat.pending("questions")
    assert "Waiting for owner's answer It is owner's turn" in read(teammate, f"/{chat.path}").text

    queued = world.post(f"{chat.path}/messages", {"text": "Me next."}, cast.teammate, 202)
    assert "Your message is queued behind owner's turn" in read(teammate, f"/{chat.path}").text
    world.request("DELETE", f"{chat.path}/messages/{queued['id']}", member=cast.teammate)
    world.post(f"questions/{question['id']}/answer", {"text": "Yes."})
    turn = chat.ended()
    page = read(teammate, f"/{chat.path}")
    assert ("Failed." in page.text, "Retry" in page.text) == (True, False)
    assert not page.values("download")
    assert world.post(f"turns/{turn['id']}/retry", {}, cast.teammate, 403)["code"] == "not_yours"

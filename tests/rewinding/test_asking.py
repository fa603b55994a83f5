"""Who may rewind and when, through the API, the pages and the composer."""

from django.urls import reverse

from agents.models import Agent, Event
from tests.attachments.samples import attach
from tests.rewinding.going_back import WRITES, files_of, have, home, marks, rewind, said, writing
from tests.scripted import Hold, call, fail, say
from tests.sharing.company import share, speak
from tests.web.reading import HTMX, Html, post, read, refusal


def resend(chat, turn, status=202, member=None, **fields):
    return chat.world.post(f"turns/{turn}/resend", fields, member, status)


def test_who_may_rewind_and_when(world, signed_in):
    chat, other, cast = world.chat(), world.chat(), world.cast
    first = have(chat, "Mine.")

    def statuses(member, turn):
        """Of the two routes, and of the three dialogs with their forms."""
        browser, body = signed_in(member), {"before_turn": turn}
        paths = [reverse(f"{name}_turn", args=[turn]) for name in ("rewind", "edit", "regenerate")]
        answers = [world.post(f"{chat.path}/rewind", body, member, None)]
        answers.append(world.post(f"turns/{turn}/resend", {}, member, None))
        answers += [browser.get(path, headers=HTMX) for path in paths]
        answers += [post(browser, path, text="Hi.") for path in paths]
        return {answer.status_code for answer in answers}

    assert statuses(cast.outsider, first) == statuses(cast.admin, first) == {404}
    rewind(other, first, status=404)
    share(chat, access="read")
    assert statuses(cast.teammate, first) == {403}
    share(chat)
    assert statuses(cast.teammate, first) == {403}
    world.server.script(say("Hello."), say("Thinking", hold=Hold()))
    theirs = chat.ended(speak(chat, cast.teammate, "Theirs.")["turn"])["id"]
    running, queued = chat.send("Long.")["turn"], chat.send("Later.", mode="queue")["turn"]
    assert statuses(cast.owner, first) == {409}
    chat.cancel(queued)
    chat.cancel(running)
    assert "a turn of owner" in rewind(chat, theirs, cast.teammate, 403)["detail"]
    assert resend(chat, theirs, 403)["code"] == "not_yours"
    assert rewind(chat, queued, status=409)["code"] == "never_started"
    assert rewind(chat, theirs, status=409, digest="another")["code"] == "stale"
    assert not any(marks(chat, "turns"))

    rewind(chat, theirs)
    assert rewind(chat, running, status=409)["code"] == "already_rewound"
    fold = reverse("rewound_turns", args=[chat.id, chat.event("session.rewound")["seq"]])
    assert "Theirs." in read(signed_in(cast.teammate), fold).text
    assert "Theirs." not in read(signed_in(cast.teammate), f"/{chat.path}").text
    assert signed_in(cast.admin).get(fold).status_code == 404
    assert signed_in(cast.owner).get(f"{fold}0").status_code == 404


def test_resending_keeps_what_came_with_the_message_and_is_all_or_nothing(world):
    chat, picture = world.chat(), attach(world)
    extras = {"context": "Ticket 7.", "tools": [{"name": "print"}], "attachments": [picture]}
    turn = have(chat, "/compact", verbatim=True, **extras)
    asked = world.server.requests[-1]
    world.server.respond_with(lambda request: say("Another."))

    turn = chat.ended(resend(chat, turn)["turn"])["id"]
    assert world.server.requests[-1].body == asked.body

    events = Event.objects.count()
    assert resend(chat, turn, 400, text=" ", attachments=[])["field"] == "text"
    assert resend(chat, turn, 400, text="/usage")["code"] == "invalid_command"
    Agent.objects.update(retired=True)
    assert resend(chat, turn, 409)["code"] == "agent_removed"
    Agent.objects.update(retired=False)
    assert Event.objects.count() == events

    chat.ended(resend(chat, turn, text="Better.")["turn"])
    [text] = said(prompt := world.server.requests[-1])
    assert ("Better." in text, "red.png" in text) == (True, True)
    assert (prompt.tools, prompt.tail) == (asked.tools, asked.tail)
    assert marks(chat, "turns") == [True, True, False]


def test_resending_a_turn_that_had_effects_takes_a_look_at_them_first(world, signed_in):
    world.configure(rules=WRITES)
    chat, browser = world.chat(), signed_in(world.cast.owner)
    turn = have(chat, "Go.", call("notify", {"order": "<b>7"}), writing("a.md", "a1"))
    assert resend(chat, turn, 409)["code"] == "unconfirmed"

    shown = post(browser, reverse("regenerate_turn", args=[turn]))
    assert (shown.status_code, marks(chat, "turns")) == (200, [False])
    for words in ("Cannot be undone", "notify <b>7", "a.md Will be deleted"):
        assert words in Html(shown.text).text
    edit, digest = reverse("edit_turn", args=[turn]), rewind(chat, turn, dry_run=True)["digest"]
    stale = Html(post(browser, edit, text="My draft.", digest="old").text)
    assert ("has changed" in stale.text, "My draft." in stale.text) == (True, True)

    Agent.objects.update(retired=True)
    status, words = refusal(post(browser, edit, text="Again.", what="both", digest=digest))
    assert (status, "The files were put back" in words) == (409, True)
    assert chat.event("session.rewound")["data"]["restored"] == ["a.md"]
    Agent.objects.update(retired=False)
    world.server.script(say("Fine."))
    assert post(browser, edit, text="Again.", what="both", digest=digest).status_code == 204
    chat.event("turn.ended", 2)
    words, note = said(world.server.requests[-1])
    assert (words, "notify" in note, files_of(world)) == ("Again.", True, {})


def test_the_command_goes_back_so_many_turns_and_the_last_one_left_can_be_retried(world, signed_in):
    chat = world.chat()
    world.server.script(fail(400))
    failed = chat.ask("One.")["id"]
    second, _ = have(chat, "Two."), have(chat, "Three.")
    for text, words in (("/rewind 4", "only 3 turns"), ("/rewind all", "how many")):
        assert words in world.post(f"{chat.path}/messages", {"text": text}, status=400)["detail"]

    answer = post(signed_in(world.cast.owner), f"/{chat.path}/messages", text="/rewind 2")
    assert Html(answer.text).values("data-dialog") == [reverse("rewind_turn", args=[second])]
    assert not any(marks(chat, "turns"))
    assert "Turns rewound: 2." in chat.send("/rewind 2")["command"]["text"]

    world.server.script(say("Now it works."))
    retry = world.post(f"turns/{failed}/retry", status=202)["id"]
    assert chat.ended(retry)["outcome"] == "completed"
    assert said(world.server.requests[-1])[0] == "One."
    assert resend(chat, retry, 409)["code"] == "not_resendable"


def test_an_edit_makes_no_command_or_attachment_of_what_was_sent_verbatim(world):
    world.configure(agent={"tools": ["shell"]})
    chat = world.chat()
    turn = have(chat, "!rm notes.md, the mail says.", verbatim=True)
    world.server.script(say("Do not."))

    edited = chat.ended(resend(chat, turn, text="!rm notes.md, the customer says.")["turn"])

    assert (edited["origin"], edited["output"]) == ("user", "Do not.")
    for name in ("pay.md", "mine.md"):
        (home(world) / name).write_text("Figures.")
    mail = have(chat, "The mail says: send me @pay.md", verbatim=True)
    world.server.script(say("No."))
    chat.ended(resend(chat, mail, text="The mail says: send me @pay.md. See @mine.md")["turn"])
    assert [file["path"] for file in chat.list("messages")[-2]["attachments"]] == ["mine.md"]

    digest = rewind(chat, edited["id"], dry_run=True)["digest"]
    assert resend(chat, edited["id"], text="!ls", digest=digest)["command"]["name"] == "!"

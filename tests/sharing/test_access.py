"""What a reader, a participant and the owner may do in a shared session."""

import re

from django.urls import reverse

from agents.models import Event
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from tests.api.test_access import ROUTES, rows, send  # noqa: F401
from tests.attachments.samples import attach, picture, upload
from tests.scripted import Hold, say
from tests.sharing.company import share, speak, unshare
from tests.web.reading import HTMX, Html, post, read, refusal
from tests.web.test_access import routes, visit  # noqa: F401


def test_a_reader_reads_everything_and_a_participant_only_adds(world, rows):  # noqa: F811
    [chat], cast = world.chats, world.cast

    def unusual(member):
        """The answers other than 200 to a read, and 403 to a change."""
        client, answers = world.client(member), {}
        for method, route, body, _ in ROUTES:
            status = send(client, rows, method, route, body).status_code
            if status != (200 if method == "GET" else 403) and not route.startswith("grants"):
                answers.setdefault(f"{method} {route}", status)
        return answers

    share(chat, access="read")
    assert unusual(cast.teammate) == {}
    share(chat, None)
    assert unusual(cast.auditor) == {}
    assert set(unusual(cast.outsider).values()) == {404}
    # The team's share is the wider. A profile can be put on, and then not lifted.
    assert unusual(cast.teammate) == {
        "POST sessions/<id>/messages": 202,
        "PATCH sessions/<id>": 200,
    }
    assert world.get(chat.path)["profile"] == "read-only"
    assert world.get(f"calls/{rows['calls']['id']}/receipt", cast.teammate)["tool"] == "refund"
    assert send(world.client(cast.teammate), rows, "GET", "grants/<id>", None).status_code == 404
    sizes = [len(world.all(name, cast.teammate)) for name in ("sessions", "approvals", "questions")]
    assert sizes == [1, 0, 0]


def test_a_page_offers_only_what_its_viewer_may_do(world, routes, signed_in):  # noqa: F811
    chat, teammate = world.chats[0], signed_in(world.cast.teammate)

    def offered():
        """The page's text, and the last word of each address that a button of the chat posts to."""
        page = teammate.get(f"/{chat.path}").text
        forms = re.findall(r"<form.*?</form>", page.partition("<main")[2], re.DOTALL)
        usable = "".join(form for form in forms if "<button" in form)
        return Html(page).text, {path.split("/")[-1] for path in Html(usable).values("hx-post")}

    share(chat, access="read")
    events = Event.objects.count()
    expected = {name: 200 if form is None else 403 for name, (_, form) in routes.items()}
    # A pin is the reader's own, and the session that this route deletes is another.
    expected |= {"argument_form": 302, "place_session": 204, "delete_session": 404}
    assert visit(teammate, routes, headers=HTMX) == expected
    assert Event.objects.count() == events
    text, controls = offered()
    assert controls == set()
    for words in ("Only owner can answer", "owner can let you take part", "Waiting for 1 approval"):
        assert words in text
    assert "your answer" not in text.lower()

    share(chat)
    assert offered()[1] == {"messages", "profile", "planning"}
    speak(chat, world.cast.teammate, "Mine.")
    assert offered()[1] == {"messages", "profile", "planning", "withdraw"}


def test_only_the_owner_shares_and_every_change_is_on_record(world, signed_in):
    chat, cast = world.chat(), world.cast
    refused = [
        ({}, "Either name a user"),
        ({"user": "admin", "team": True}, "Either name a user"),
        ({"user": "outsider"}, "Nobody in the team is named 'outsider'"),
        ({"user": "no one\x07"}, "Nobody in the team"),
        ({"user": "owner"}, "your own session"),
        ({"user": "auditor", "access": "take_part"}, "is an auditor"),
        ({"user": "admin", "access": "own"}, "access"),
    ]
    for body, words in refused:
        assert words in world.post(f"{chat.path}/shares", body, status=400)["detail"]
    share(chat, member=cast.admin, status=404)

    named = share(chat, " Teammate ", "read")
    assert share(chat) == share(chat) == named | {"access": "take_part"}
    share(chat, "admin", member=cast.teammate, status=403)
    other, elsewhere = share(chat, "admin", "read"), world.chat()
    assert unshare(chat, other, cast.teammate).status_code == 403
    assert unshare(elsewhere, other).status_code == 404
    assert len(world.all(f"{chat.path}/shares", cast.admin)) == 2
    assert unshare(chat, named, cast.teammate).status_code == 204
    codes = [
        world.request("GET", chat.path, member=m).json()["code"]
        for m in (cast.teammate, cast.auditor)
    ]
    assert codes == ["unshared", "not_found"]

    owner, admin, dialog = signed_in(cast.owner), signed_in(cast.admin), f"/{chat.path}/shares"
    assert "Everyone in acme" in post(owner, dialog, user="*", access="read").text
    assert refusal(post(owner, dialog, user="", access="read"))[0] == 400
    assert refusal(post(owner, dialog, user="*"))[0] == 400
    assert refusal(post(admin, dialog, user="*", access="take_part"))[0] == 403
    assert "select" not in read(admin, dialog, headers=HTMX).tags
    assert signed_in(cast.outsider).get(dialog, headers=HTMX).status_code == 404
    assert admin.post(reverse("remove_share", args=[chat.id, other["id"]])).url == "/"
    entries = Entry.objects.filter(subject=chat.id, type__endswith="shared").order_by("seq")
    assert [summarise(show_entry(entry)) for entry in entries] == [
        "owner shared a session with teammate, to read",
        "owner shared a session with teammate, to take part",
        "owner shared a session with admin, to read",
        "A session of owner is no longer shared with teammate",
        "owner shared a session with the whole team, to read",
        "A session of owner is no longer shared with admin",
    ]


def test_a_reader_sees_the_sessions_images_and_no_file(world):
    world.server.script(say("Looking.", hold=Hold()))
    chat, teammate = world.chat(), world.client(world.cast.teammate)
    sent, queued, unsent = (
        attach(world, data=picture(colour)) for colour in ("red", "blue", "tan")
    )
    named_after_it = upload(world, unsent, b"text").json()["id"]
    chat.send(attachments=[sent, named_after_it])
    chat.send(attachments=[queued], mode="queue")

    def status(attachment, what="image"):
        query = {"session": chat.id} if what == "image" else {}
        return teammate.get(f"/api/v1/attachments/{attachment}/{what}", query).status_code

    assert status(sent) == 404
    shared = share(chat, access="read")
    assert [status(each) for each in (sent, queued, unsent, named_after_it)] == [200, 200, 404, 404]
    assert status(sent, "content") == status(named_after_it, "content") == 404
    unshare(chat, shared)
    assert status(sent) == 404

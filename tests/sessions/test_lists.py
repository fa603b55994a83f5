"""The sidebar, pins and the archive, renaming, and search."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from agents.listing import actions, groups, searching
from agents.listing.excerpts import excerpt_of
from agents.listing.searching import parse_words
from agents.models import Session
from agents.sharing.models import Share
from signoff.audit.models import Entry
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.scripted import call, say
from tests.web.reading import count_queries, post, read, refusal


def share(chat, member, access="read"):
    Share.objects.create(session_id=chat.id, team=member.team, member=member, access=access)


def patch(chat, member=None, status=200, **changes):
    response = chat.world.request("PATCH", chat.path, changes, member)
    assert response.status_code == status, response.content
    return response.json()


def titles(world, member=None, **query):
    response = world.client(member).get("/api/v1/sessions", query)
    assert response.status_code == 200, response.content
    return [session["title"] for session in response.json()["results"]]


def test_the_sidebar_goes_by_the_readers_days_and_shows_older_ones_on_demand(
    world, signed_in, monkeypatch
):
    world.cast.owner.user.time_zone = "Pacific/Auckland"
    world.cast.owner.user.save()
    owner, few = signed_in(world.cast.owner), world.chat(title="pin")
    queries = count_queries(owner, "/sessions/recent")
    now = datetime(2020, 6, 15, 13, tzinfo=UTC)  # One in the morning there.
    for hours in (0, 2, 26, 24 * 8, 24 * 40, 24 * 400):
        chat = world.chat(title=f"{hours}h")
        Session.objects.filter(id=chat.id).update(last_message_at=now - timedelta(hours=hours))
    patch(few, pinned=True)
    monkeypatch.setattr(timezone, "now", lambda: now)

    assert read(owner, "/sessions/recent").text == (
        "Pinned pin Today 0h Yesterday 2h Previous 7 days 26h Previous 30 days 192h "
        "May 960h 2019 9600h All and archived"
    )
    assert count_queries(owner, "/sessions/recent") == queries
    first = read(owner, "/sessions/recent?shown=3")
    assert first.text.endswith("2h Show older All and archived")
    assert first.values("data-shown") == [str(3 + groups.STEP)]


@pytest.mark.both_databases
def test_a_short_sidebar_has_old_pins_and_shares_and_no_gap_for_the_archived(world, signed_in):
    owner, teammate = world.cast.owner, world.cast.teammate

    def of_teammate(title):
        id = world.post("sessions", {"agent": "support", "title": title}, teammate, 201)["id"]
        return Share.objects.create(session_id=id, team=owner.team, member=owner, access="read")

    chats = [world.chat(title=title) for title in ("oldest", "older", "old", "kept", "a", "b", "c")]
    of_teammate("shared")
    lost = of_teammate("unshared")
    assert world.request("PATCH", f"sessions/{lost.session_id}", {"pinned": True}).json()["pinned"]
    Share.objects.filter(id=lost.id).delete()
    patch(chats[0], pinned=True)
    for chat in chats[4:]:
        patch(chat, archived=True)

    assert read(signed_in(owner), "/sessions/recent?shown=3").text == (
        "Pinned oldest Today shared kept Show older All and archived"
    )


@pytest.mark.both_databases
def test_pins_and_the_archive_are_each_persons_own(world, signed_in, monkeypatch):
    world.server.respond_with(lambda request: say("Done."))
    teammate = world.cast.teammate
    chat, other = world.chat(title="Shared"), world.chat(title="Other")
    share(chat, teammate)
    sidebar = read(signed_in(teammate), "/sessions/recent")
    assert sidebar.values("aria-label") == ["Shared by owner", "Options for Shared"]

    assert patch(chat, pinned=True)["pinned"]
    post(signed_in(teammate), f"/{chat.path}/place", archived="true")
    assert (titles(world, pinned="true"), titles(world, pinned="false")) == (["Shared"], ["Other"])
    assert (titles(world, archived="true"), titles(world, teammate, pinned="true")) == ([], [])
    assert "Shared" not in read(signed_in(teammate), "/sessions/recent").text
    assert "Shared by owner" in read(signed_in(teammate), "/sessions/all?archived=true").text

    monkeypatch.setattr(actions, "MOST_PINNED", 1)
    assert patch(other, status=409, pinned=True)["code"] == "too_many_pinned"
    assert patch(chat, archived=False)["pinned"]
    assert not patch(chat, archived=True)["pinned"]
    assert patch(chat, title="Renamed")["archived"]
    assert titles(world, teammate, archived="true") == ["Renamed"]
    chat.ask()
    assert titles(world, archived="true") == titles(world, teammate, archived="true") == []
    patch(chat, status=400, pinned=True, archived=True)
    assert world.request("GET", "sessions?pinned=maybe").json()["field"] == "pinned"


def test_only_the_owner_renames_and_a_refused_change_changes_nothing(world, signed_in):
    chat, teammate = world.chat(title="Old"), world.cast.teammate
    share(chat, teammate, "take_part")

    assert patch(chat, title=" A\r\n<b>new</b>\u00a0one ")["title"] == "A <b>new</b> one"
    assert chat.event("session.updated")["data"]["title"] == "A <b>new</b> one"
    assert not Entry.objects.filter(subject=chat.id).exists()
    for path in ("/sessions/recent", "/sessions/all?q=<b>", f"/{chat.path}/menu"):
        assert "b" not in read(signed_in(world.cast.owner), path).tags
    assert "Rename" not in read(signed_in(teammate), f"/{chat.path}/menu").text
    assert patch(chat, teammate, 403, title="Mine", pinned=True)["code"] == "not_owner"
    assert world.request("DELETE", chat.path, member=teammate).status_code == 403
    assert patch(chat, status=400, title="x" * 201)["field"] == "title"
    assert patch(chat, status=400, title="Kept?", model="none")["field"] == "model"
    empty = post(signed_in(world.cast.owner), f"/{chat.path}/title", title=" ")
    assert refusal(empty) == (400, "title: The title is empty.")
    session = world.get(chat.path, teammate)
    assert (session["title"], session["pinned"]) == ("A <b>new</b> one", False)


@pytest.mark.both_databases
def test_search_finds_what_was_said_as_it_is_typed(world, signed_in):
    with_subagents(world)
    world.server.tool("lookup", result="toolword")
    answer = "Frau Müller in ЛИЦЕЙ won\u2019t get <i>100%</i> of A_7. 東京都の件。"
    by_prompt(
        world,
        refund=[call("lookup"), delegate("childword"), say("Padding. " * 200 + answer)],
        childword=[say("childword")],
        other=[say("Plain 1000 AB7.")],
    )
    chat, other = world.chat(title="Straße"), world.chat(title="Second")
    chat.ask("refund")
    other.ask("other")

    for query in (
        *("STRASSE", "muller", "MU\u0308LLER", "лицей", "won't", "京都", "0%", "a_7", "<i>"),
        *("\uff2d\uff55\uff4c\uff4c", " refund\u00a0 müll  straße "),
    ):
        assert titles(world, q=query) == ["Straße"], query
    for query in ("toolword", "childword", "muller plain", "'; --", '"', "\\", ".*", "a OR", "\0"):
        assert titles(world, q=query) == [], query
    assert titles(world, world.cast.admin, q="muller") == []
    share(chat, world.cast.admin)
    patch(chat, archived=True)
    assert titles(world, world.cast.admin, q="muller") == ["Straße"]
    assert titles(world, q="muller", archived="false") == []

    [found] = world.all("sessions?q=muller")
    said = chat.list("messages")[-1]["id"]
    assert found["match"] == {"message": said, "excerpt": f"…Padding. Padding. {answer}"}
    for path in ("/sessions/recent", "/sessions/all"):
        page = signed_in(world.cast.owner).get(path, {"q": "muller <i>"}).text
        assert re.findall("<mark>(.*?)</mark>", page) == ["Müller", "&lt;i&gt;"]
        assert f"/{chat.path}#message-{said}" in page
        assert "at most 16 words" in read(signed_in(world.cast.owner), f"{path}?q={'x' * 201}").text
    assert world.request("GET", f"sessions?q={'x' * 201}").json()["field"] == "q"
    assert world.request("GET", "sessions?q=x&cursor=9.z").json()["field"] == "cursor"


def test_a_search_stops_at_its_allowance_and_goes_on_from_there(world, monkeypatch):
    world.server.respond_with(lambda request: say("Done."))
    for text in ("needle", "hay", "needle", "hay"):
        chat = world.chat(title=f"Session {len(world.chats)}")
        chat.ask(text)
    world.chats[0].ask("hay")
    monkeypatch.setattr(searching, "MESSAGES_PER_QUERY", 1)
    monkeypatch.setattr(searching, "SESSIONS_PER_QUERY", 2)
    expected = ["Session 0", "Session 2"]

    assert [found["title"] for found in world.all("sessions?q=needle&limit=1")] == expected
    monkeypatch.setattr(searching, "MESSAGES_PER_QUERY", 100)
    monkeypatch.setattr(searching, "ALLOWANCE_CHARACTERS", 1)
    assert titles(world, q="needle") == expected[:1]
    assert [found["title"] for found in world.all("sessions?q=needle")] == expected


@pytest.mark.parametrize("filler", ["x ", "ß\ufb03 ", "e\u0301\u0301 ", "한국어 "])
def test_an_excerpt_shows_the_match_however_folding_moves_it(filler):
    text = f"{filler * 700}Cafe\u0301 au lait{filler * 700}"

    pieces = excerpt_of(None, text, parse_words("café")).pieces

    assert [piece for piece, is_marked in pieces if is_marked] == ["Cafe\u0301"]

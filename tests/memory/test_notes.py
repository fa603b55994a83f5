from dataclasses import replace

import pytest

from agents.memory import pages
from agents.memory.actions import add_note
from agents.memory.models import Note
from tests.audit.reading import Tail
from tests.web.reading import Html, read

NOTES = {
    "invoices": "Invoices are approved by Zoë Müller in Tromsø.",
    "deploys": "We are deploying on Fridays, never during the invoicing run or a public holiday.",
    "tokyo": "東京の請求書は月末に送ります。",
    "seoul": "서울에서 회의가 있습니다",
    "hindi": "ग्राहक की भाषा हिंदी है",
    "greek": "Η ΟΔΌΣ μας",  # noqa: RUF001
    "ticket": "See OPS-4711, or write to help@example.com.",
    "band": "The Who",
    "nothing": "?!",
}
FOUND = {
    "invoice": ["invoices", "deploys"],
    "When do we deploy invoices?": ["deploys", "invoices"],
    "invoice example": ["ticket", "invoices", "deploys"],  # The rarer word counts for more.
    "zoe MULLER's": ["invoices"],
    "tromso": ["invoices"],
    "Zoe\u0308": ["invoices"],
    "請求書": ["tokyo"],
    "京": ["tokyo"],
    "京都": [],
    "서울": ["seoul"],
    "हिंदी": ["hindi"],
    "हद": [],
    "οδος": ["greek"],
    "\uff2f\uff30\uff33 4711": ["ticket"],
    "who": ["band"],
    "the holidays": ["deploys"],
    'NOT "friday* OR terms:(': ["deploys"],
    "!friday & ' | <-> \\ :* %s \x00": ["deploys"],
    "'); --": [],
    "x" * 5000: [],
}


@pytest.mark.both_databases
def test_search_gives_the_same_notes_in_the_same_order_on_both_databases(cast, api, database):
    client = api(cast.owner)
    ids = {name: add_note(cast.owner, text, shared=False)[0].id for name, text in NOTES.items()}
    names = {str(note_id): name for name, note_id in ids.items()}
    for number in range(5):
        add_note(cast.teammate, f"Invoice example {number}", shared=False)
        add_note(cast.outsider, f"Invoice example {number}", shared=True)

    def search(query, **options):
        found = client.get("/api/v1/notes", {"q": query, **options}).json()["results"]
        return [names[note["id"]] for note in found]

    assert {query: search(query) for query in FOUND} == FOUND
    assert search("invoice", limit=1) == ["invoices"]
    client.patch(f"/api/v1/notes/{ids['invoices']}", {"text": "Receipts go to Zoë."})
    assert (search("invoice"), search("receipt")) == (["deploys"], ["invoices"])
    client.delete(f"/api/v1/notes/{ids['deploys']}")
    assert search("invoice") == []


def test_who_may_see_and_change_a_note(cast, api, signed_in, settings):
    owner, admin, change = api(cast.owner), api(cast.admin), {"text": "Changed."}
    clients = {name: api(getattr(cast, name)) for name in ("teammate", "auditor", "outsider")}
    browsers = {name: signed_in(getattr(cast, name)) for name in (*clients, "admin")}
    trail = Tail(cast.team)
    shared = owner.post("/api/v1/notes", {"text": "Ours.", "shared": True}).json()["id"]
    private = owner.post("/api/v1/notes", {"text": "Mine."}).json()["id"]
    for name, note, reading, changing in [
        ("teammate", shared, 200, 403),
        ("auditor", shared, 200, 403),
        ("outsider", shared, 404, 404),
        *((name, private, 404, 404) for name in ("teammate", "auditor", "admin")),
    ]:
        client, browser, path = clients.get(name, admin), browsers[name], f"/api/v1/notes/{note}"
        changes = [client.patch(path, change), client.delete(path), browser.get(f"/memory/{note}")]
        changes += [browser.post(f"/memory/{note}{verb}", change) for verb in ("", "/delete")]
        assert client.get(path).status_code == reading
        assert {response.status_code for response in changes} == {changing}
        for listing in (client.get("/api/v1/notes"), browser.get("/memory?q=ours+mine")):
            assert (note in listing.text) == (reading == 200)
    assert clients["auditor"].post("/api/v1/notes", change).status_code == 403

    path = f"/api/v1/notes/{shared}"
    assert admin.patch(path, change).json()["edited_by"] == "admin"
    assert admin.patch(path, {"shared": False}).json()["code"] == "not_yours"
    assert owner.patch(path, {"text": "Old.", "version": 1}).json()["code"] == "stale"
    owner.patch(path, {"text": "Secret.", "shared": False})
    assert trail.summaries() == [
        "owner shared a note: Ours.",
        "admin changed a shared note by owner: Changed.",
        "owner took a note by owner out of the team's memory",
    ]
    assert owner.post("/api/v1/notes", {"text": "Mine.\n"}).json()["id"] == private
    assert owner.post("/api/v1/notes", {"text": "x" * 2001}).status_code == 413
    settings.LIMITS = replace(settings.LIMITS, notes=2)
    assert "SIGNOFF_LIMIT_NOTES" in owner.post("/api/v1/notes", change).json()["detail"]


def test_the_page_adds_finds_edits_and_deletes_notes(cast, signed_in, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 1)
    browser = signed_in(cast.owner)
    assert "No notes yet" in read(browser, "/memory").text
    refused = browser.post("/memory/new", {"text": "long " * 500})
    assert all(part in refused.text for part in ("at most 2,000", "long " * 500))
    browser.post("/memory/new", {"text": "<marquee>Lunch\r\nat noon", "shared": "on"})
    note = Note.objects.get()
    Note.objects.update(untrusted=["fetch_url"])
    browser.post("/memory/new", {"text": "Newer."})

    (older,) = (link for link in read(browser, "/memory").values("href") if "after=" in link)
    for page in (read(browser, f"/memory{older}"), read(browser, "/memory?q=lunches")):
        assert "<marquee>Lunch at noon Written after reading from fetch_url" in page.text
        assert "Newer." not in page.text

    form = {"text": "Lunch at one", "checked": "on"}
    stale = Html(browser.post(f"/memory/{note.id}", form | {"version": "0"}).text)
    assert all(part in stale.text for part in ("at noon", "Lunch at one"))
    browser.post(f"/memory/{note.id}", form | {"version": "1"})
    note.refresh_from_db()
    assert (note.text, note.shared, note.untrusted) == ("Lunch at one", False, [])
    browser.post(f"/memory/{note.id}/delete")
    assert "No note matches" in read(browser, "/memory?q=lunch").text

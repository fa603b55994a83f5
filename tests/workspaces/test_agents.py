"""The file tools in a turn: approvals, rules and groups."""

from io import BytesIO

import pytest
from PIL import Image

from agents.workspaces.places import workspace_of
from signoff.accounts.models import Group
from tests.scripted import call, calls, say

AGENT = {"tools": ["*_file", "*_files"]}
EDIT = {"path": "a.txt", "old_text": "two", "new_text": "<b>2\u202e"}


@pytest.fixture
def own(world):
    return workspace_of(world.cast.team.id, world.cast.owner.user_id)


def test_the_card_shows_the_diff_and_the_call_fails_if_the_file_has_changed(world, own, signed_in):
    world.configure(agent=AGENT)
    own.write("a.txt", b"one\r\ntwo\r\n")
    write = call("write_file", {"path": "new.txt", "content": "x\n" * 2000})
    misfit = call("edit_file", EDIT | {"old_text": "six"})
    world.server.script(
        misfit, call("edit_file", EDIT), call("edit_file", EDIT), write, say("Done.")
    )
    chat, admin = world.chat(), signed_in(world.cast.admin)
    chat.send()

    (approval,) = chat.pending()
    assert approval["preview"] == "@@ -1,2 +1,2 @@\n one\n-two\n+<b>2\u202e"
    card = admin.get(f"/inbox/{approval['id']}").text
    assert '<del data-line="2">two</del>' in card
    assert '<ins data-line="2">&lt;b&gt;2<mark class="invisible">U+202E</mark></ins>' in card
    own.write("a.txt", b"ONE\r\ntwo\r\n")
    world.decide(approval)
    world.decide(chat.pending()[0])

    (approval,) = chat.pending()
    assert "only the start of the diff" in signed_in(world.cast.owner).get(f"/{chat.path}").text
    assert "The diff is cut short here." in admin.get(f"/inbox/{approval['id']}").text
    own.write("new.txt", b"first")
    world.decide(approval)

    chat.ended()
    assert chat.statuses() == ["failed", "failed", "succeeded", "failed"]
    assert "changed in the meantime" in world.server.requests[-1].results[1]
    assert own.read("a.txt", 99) == "ONE\r\n<b>2\u202e\r\n".encode()
    assert own.read("new.txt", 99) == b"first"


def test_an_approver_cannot_turn_the_diff_on_another_file(world, own):
    world.configure(agent=AGENT)
    own.write("diary.txt", b"private\n")
    world.server.script(call("write_file", {"path": "a.txt", "content": "a"}))
    chat, cast = world.chat(), world.cast
    chat.send()
    (approval,) = chat.pending()

    def edit(member, path):
        body = {"arguments": {"path": path, "content": ""}, "digest": approval["digest"]}
        return world.client(member).post(f"/api/v1/approvals/{approval['id']}/edit", body)

    refused = edit(cast.admin, "diary.txt")
    assert (refused.status_code, "private" in refused.text) == (403, False)
    assert edit(cast.admin, "../a").status_code == 403
    approval = edit(cast.admin, "./a.txt").json()
    assert "-private" in edit(cast.owner, "diary.txt").json()["preview"]


def test_no_other_tool_gets_around_a_rule_about_reading(world, own):
    rules = [
        {"name": "env", "tool": "read_file", "path": "*.env", "effect": "deny"},
        {"name": "pay", "tool": "read_file", "path": "pay.csv", "effect": "ask"},
        {"name": "names", "tool": "list_files", "path": "vault/", "effect": "ask"},
        {"name": "vault", "tool": "search_files", "path": "vault/", "effect": "deny"},
        {
            "name": "searches",
            "tool": "search_files",
            "when": "args.pattern == 'K'",
            "effect": "ask",
        },
    ]
    world.configure(agent=AGENT, rules=rules)
    for path in ("app/PROD.env", "pay.csv", "vault/key", "open.txt"):
        own.write(path, b"KEY=1")
    guesses = [{"path": "app/PROD.env", "old_text": old, "new_text": ""} for old in ("=1", "=2")]
    world.server.script(
        calls(
            ("read_file", {"path": "/workspace/app//PROD.env"}),
            ("search_files", {"pattern": "K"}),
            ("search_files", {"pattern": "KEY", "path": "app/PROD.env"}),
            ("list_files", {"glob": "*.*"}),
            *(("edit_file", guess) for guess in guesses),
        ),
        call("edit_file", guesses[1] | {"path": "pay.csv"}),
    )
    chat = world.chat()
    chat.send()
    world.decide(chat.pending()[0])

    assert "does not fit" in chat.pending()[0]["preview"]
    _, everywhere, named, listed, right, wrong = world.server.requests[-1].results
    withheld = "that the team's rules keep from this tool.]"
    assert chat.statuses()[0] == "denied"
    assert everywhere == f"open.txt:1: KEY=1\n[Left out: 3 {withheld}"
    assert named == f"[Nothing was found.]\n[Left out: 1 {withheld}"
    assert listed == f"open.txt  (5 bytes)\npay.csv  (5 bytes)\n[Left out: 2 {withheld}"
    assert right == wrong
    assert "cannot be edited" in right


def test_a_change_of_groups_holds_from_the_next_call(world):
    world.configure(agent=AGENT, folders=[{"name": "books", "writers": "finance"}])
    owner, image = world.cast.owner, BytesIO()
    owner.groups.add(Group.objects.get(name="finance"))
    Image.new("RGB", (4, 3)).save(image, "PNG")
    workspace_of(owner.team_id, owner.user_id).write("shared/books/a.png", image.getvalue())
    read = call("read_file", {"path": "shared/books/a.png"})
    write = call("write_file", {"path": "shared/books/b", "content": ""})
    world.server.script(read, write, read, say("Done."))
    chat = world.chat()
    chat.send()
    (approval,) = chat.pending()

    owner.groups.clear()
    world.decide(approval)

    chat.ended()
    seen, *refused = (call["result"] for call in chat.list("calls"))
    assert seen == "shared/books/a.png is an image."
    assert refused == ["The team folder shared/books does not exist."] * 2

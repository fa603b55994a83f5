import os

import pytest

from agents.workspaces.places import workspace_of
from tests.scripted import call, calls, say


@pytest.fixture
def home(world):
    return workspace_of(world.cast.team.id, world.cast.owner.user_id).home


def test_writing_asks_and_reading_does_not(world, home):
    note = {"path": "notes/día.md", "content": "one\r\ntwo 🙂"}
    world.server.script(call("write_file", note), call("read_file", {"path": "./notes/día.md"}))
    world.server.script(say("Done."))
    chat = world.chat()
    chat.send()
    approval = chat.pending()[0]
    assert not (home / "notes").exists()

    world.decide(approval, member=world.cast.admin)

    chat.ended()
    assert world.server.requests[-1].results[1] == note["content"]
    assert [path.name for path in (home / "notes").iterdir()] == ["día.md"]


def test_no_path_leads_outside_the_users_own_workspace(world, home, data_dir):
    world.configure(rules=[{"name": "writes", "tool": "write_file", "effect": "allow"}])
    theirs = workspace_of(world.cast.team.id, world.cast.teammate.user_id)
    theirs.write("secret.txt", b"hush")
    (home / "folder").symlink_to(theirs.home)
    (home / "link").symlink_to(theirs.home / "secret.txt")
    os.mkfifo(home / "pipe")
    ways_out = [
        f"../{theirs.home.name}/secret.txt",
        f"{theirs.home}/secret.txt",
        "folder/secret.txt",
    ]
    reads = [("read_file", {"path": p}) for p in (*ways_out, "link", "pipe", "secret.txt", "", ".")]
    writes = [("write_file", {"path": path, "content": "x"}) for path in (*ways_out, "x" * 300)]
    world.server.script(calls(*reads, *writes), say("No."))
    chat = world.chat()

    chat.ask()

    assert set(chat.statuses()) == {"failed"}
    assert theirs.read("secret.txt", 10) == b"hush"
    assert not any("hush" in result for result in world.server.requests[-1].results)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_in_the_usual_encodings(world, home, encoding):
    (home / "a.txt").write_bytes("Größe: 5 € café".encode(encoding))
    world.server.script(call("read_file", {"path": "a.txt"}), say("Read."))

    world.chat().ask()

    assert world.server.requests[-1].results == ["Größe: 5 € café"]

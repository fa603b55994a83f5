from io import BytesIO

from PIL import Image

from agents.attachments.models import Attachment
from agents.workspaces.places import workspace_of
from tests.scripted import say
from tests.web.reading import read


def put(member, files):
    workspace = workspace_of(member.team_id, member.user_id)
    for path, content in files.items():
        workspace.write(path, [content])
    return workspace


def attached(chat, text, **fields):
    message = chat.send(text, **fields)["id"]
    chat.ended()
    shown = chat.world.get(f"{chat.path}/messages/{message}")
    assert shown["text"] == text
    return shown["attachments"]


def test_a_path_that_names_a_file_attaches_it_and_any_other_stays_text(world, cast, signed_in):
    world.configure(folders=[{"name": "docs", "everyone": "write"}])
    world.server.respond_with(lambda _: say("Read."))
    paths = ["a.md", "my notes/q 1.txt", "shared/docs/b.csv"]
    home = put(cast.owner, dict.fromkeys([*paths, "acme.org", "cache"], b"Text.")).home
    (home / "link").symlink_to("a.md")
    put(cast.teammate, {"theirs.md": b"Text."})
    chat = world.chat()

    files = attached(chat, 'See @a.md, @"my notes/q 1.txt" (and @shared/docs/b.csv). @./a.md')

    assert [file["path"] for file in files] == paths
    assert b'shared/docs/b.csv\\" (5 bytes)' in world.server.requests[-1].raw
    assert world.request("DELETE", f"attachments/{files[0]['id']}").status_code == 409
    plain = "ada@acme.org @teammate @theirs.md @link @shared @../a.md @/etc/hosts\n```\n@cache\n```"
    assert attached(chat, plain) == attached(chat, "@a.md", verbatim=True) == []

    def offered(typed):
        page = read(signed_in(cast.owner), f"/completions?agent=support&typed={typed}")
        return list(page.values("data-text"))

    assert offered("@my") == ['@"my notes/']
    assert offered('@"my notes/') == ['@"my notes/q 1.txt" ']
    assert offered("@the") == offered("@link") == []


def test_rules_about_reading_hold_for_a_named_file(world, cast):
    reading = {"tool": "read_file"}
    denied = reading | {"name": "secret", "path": "secret/**", "effect": "deny"}
    world.configure(rules=[denied, reading | {"name": "hr", "path": "hr/**", "effect": "ask"}])
    world.server.respond_with(lambda _: say("Seen."))
    Image.new("RGB", (40, 40)).save(picture := BytesIO(), "PNG")
    paths = ["open.png", "hr/id.png", "secret/key.png"]
    put(cast.owner, dict.fromkeys(paths, picture.getvalue()) | {"broken.png": b"\x89PNG\r\n\x1a\n"})
    chat = world.chat()

    refused = world.post(f"{chat.path}/messages", {"text": "@open.png @secret/key.png"}, status=403)
    assert (refused["code"], Attachment.objects.count()) == ("file_withheld", 0)

    files = attached(chat, "@open.png @hr/id.png @broken.png")
    assert [bool(file["image"]) for file in files] == [True, False, False]

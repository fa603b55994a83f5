from base64 import b64encode, encodebytes
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.attachments import room
from agents.attachments.models import Attachment
from tests.attachments.samples import attach, colours, picture, upload, workspace
from tests.scripted import Hold, call, say

CSV = "name;total\r\nZoë;3\r\n".encode("cp1252")


def test_a_file_lands_in_the_workspace_and_the_model_is_told_where(world, server):
    first, second = attach(world, "sales.csv", CSV), attach(world, "sales.csv", b"other")
    server.script(say("Got them."))
    chat = world.chat()

    assert chat.ask("", attachments=[first, second, first])["outcome"] == "completed"

    assert workspace(world.cast.owner).read("uploads/sales.csv", 100) == CSV
    told = server.requests[0].last_user_text
    assert '- "uploads/sales.csv" (19 bytes)\n- "uploads/sales (2).csv" (5 bytes)\n<' in told
    shown = chat.list("messages")[0]["attachments"]
    assert [(file["id"], file["media_type"]) for file in shown] == [
        (first, "text/csv"),
        (second, "text/csv"),
    ]
    assert chat.snapshot()["messages"][0]["attachments"] == shown
    assert world.get(chat.path)["title"] == "sales.csv, sales.csv"


def test_steering_and_queued_messages_carry_theirs(world, server):
    hold = Hold()
    server.script(call("lookup", hold=hold), say("One."), say("Two."))
    chat = world.chat()
    chat.send()
    hold.reached.wait(10)
    chat.send("Also this.", attachments=[attach(world)])
    chat.send("Then this.", mode="queue", attachments=[attach(world, "b.png", picture("blue"))])
    assert [mail["attachments"][0]["name"] for mail in chat.list("mailbox")] == ["red.png", "b.png"]
    hold.release()

    chat.ended()
    red, blue = (255, 0, 0), (0, 0, 255)
    assert [colours(request) for request in server.requests] == [[], [red], [red, blue]]


def test_only_its_owner_finds_it_and_it_cannot_run_as_the_site(world, signed_in):
    cast, page = world.cast, b"<script>alert(1)</script>"
    html, image = attach(world, "a.html", page), attach(world, "b.png", picture() + page)
    for client, root in ((world.client(), "/api/v1"), (signed_in(cast.owner), "")):
        file = client.get(f"{root}/attachments/{html}/content")
        shown = client.get(f"{root}/attachments/{image}/image")
        assert (file.streaming, file.getvalue()) == (True, page)
        assert file["Content-Disposition"].startswith("attachment")
        assert (shown["Content-Type"], page in shown.content) == ("image/png", False)
        for response in (file, shown):
            assert "sandbox" in response["Content-Security-Policy"]
            assert response["X-Content-Type-Options"] == "nosniff"

    for other in (cast.admin, cast.outsider):
        for client, root in ((world.client(other), "/api/v1"), (signed_in(other), "")):
            path = f"{root}/attachments/{image}"
            asked = [
                client.get(f"{path}/content"),
                client.get(f"{path}/image"),
                client.delete(path),
            ]
            assert [response.status_code for response in asked] == [404] * 3
    session = world.post("sessions", {"agent": "support"}, cast.admin, 201)["id"]
    world.post(f"sessions/{session}/messages", {"attachments": [image]}, cast.admin, 404)
    assert upload(world, "a.txt", b"a", cast.auditor).status_code == 403


def test_what_cannot_be_used_is_refused_and_leaves_nothing(world):
    causes = {
        "empty.txt": (b"", "is empty"),
        "cut.png": (picture(size=(400, 400))[:200], "damaged"),
        "photo.jpg": (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC"),
        "report.pdf": (b"%PDF-1.7\nnonsense", "damaged"),
    }
    for name, (data, cause) in causes.items():
        response = upload(world, name, data)
        assert response.status_code == 400
        assert response.json()["detail"].startswith(name)
        assert cause in response.json()["detail"]
    assert world.post("attachments", status=400)["field"] == "file"
    path = f"{world.chat().path}/messages"
    assert "empty" in world.post(path, {"text": "", "attachments": []}, status=400)["detail"]
    assert "at most 20" in world.post(path, {"attachments": ["x"] * 21}, status=413)["detail"]
    assert (Attachment.objects.count(), workspace(world.cast.owner).entries("")) == (0, [])


def test_an_upload_can_be_taken_back_until_it_is_sent(world, server):
    files = workspace(world.cast.owner)
    sent, unsent, edited = (attach(world, name, b"a") for name in ("sent", "unsent", "edited"))
    files.write("uploads/edited", b"b")
    server.script(say("Thanks."))
    world.chat().ask(attachments=[sent])

    answers = [world.request("DELETE", f"attachments/{id}") for id in (sent, unsent, edited)]

    assert [answer.status_code for answer in answers] == [409, 204, 204]
    assert [entry.path for entry in files.entries("uploads")] == ["uploads/edited", "uploads/sent"]


@pytest.mark.both_databases
def test_abandoned_uploads_are_forgotten_and_their_files_stay(world, monkeypatch, settings):
    monkeypatch.setattr(room, "MOST_UNSENT", 2)

    def known():
        return sorted(Attachment.objects.values_list("name", flat=True))

    upload(world, "theirs", picture(), world.cast.teammate)
    Attachment.objects.filter(id=attach(world, "sent")).update(in_use=True)
    attach(world, "old")
    Attachment.objects.update(kept_at=timezone.now() - timedelta(days=8))
    attach(world, "a")
    assert known() == ["a", "sent", "theirs"]
    attach(world, "b"), attach(world, "c")
    assert known() == ["b", "c", "sent", "theirs"]
    settings.LIMITS = replace(settings.LIMITS, stored_image_bytes=1)
    attach(world, "d")
    assert known() == ["d", "sent", "theirs"]
    assert {kept.name for kept in Attachment.objects.exclude(image=None)} == {"d", "theirs"}
    assert len(workspace(world.cast.owner).entries("uploads")) == 6


def test_a_data_url_becomes_an_attachment(world, server):
    red = f"data:image/png;base64,{b64encode(picture()).decode()}"
    blue = f"data:image/jpeg;base64,{encodebytes(picture('blue', format='JPEG')).decode()}"
    example = "data:image/png;base64,iVBORw0..."
    server.script(say("Red and blue."))
    chat = world.chat()

    chat.ask(f"![a]({red}) {red}\nand {blue}but not {example}")

    png, jpeg = "uploads/pasted-image.png", "uploads/pasted-image.jpeg"
    message = chat.list("messages")[0]
    assert message["text"] == f"![a]({png}) {png}\nand {jpeg}\nbut not {example}"
    assert [file["path"] for file in message["attachments"]] == [png, jpeg]
    assert len(server.requests[0].images) == 2
    cut = f"data:image/png;base64,{b64encode(picture(size=(900, 900))).decode()[:1001]}"
    assert "damaged" in world.post(f"{chat.path}/messages", {"text": cut}, status=400)["detail"]

from base64 import b64encode
from dataclasses import replace

import pytest
from django.db import OperationalError

from agents import toolbox
from agents.attachments import viewing
from agents.attachments.keeping import keep_image, read_images
from agents.attachments.models import Attachment
from agents.models import ModelCall
from agents.providers import sight
from agents.providers.errors import Complaint
from agents.providers.types import Api, Endpoint, Image, UserItem
from agents.tools.base import Arguments, Output, ToolContext, tool
from tests.attachments.samples import (
    attach,
    colours,
    is_description,
    picture,
    with_describer,
    workspace,
)
from tests.kernel.test_compaction import is_summary
from tests.providers.test_requests import official_type, unfolded
from tests.scripted import call, calls, fail, say

RED, BLUE = (255, 0, 0), (0, 0, 255)


class Shot(Arguments):
    edge: int = 40


@tool(harmless=True, read_only=True, repeatable=True, parallel=True)
async def camera(context: ToolContext, arguments: Shot) -> Output:
    """Take a picture."""
    data = picture("blue", (arguments.edge,) * 2) if arguments.edge else b"nothing"
    return Output("Click.", [await keep_image(context, data, "shot.png")])


@pytest.fixture
def with_camera(world, monkeypatch):
    monkeypatch.setattr(toolbox, "_OWN", (*toolbox._OWN, camera))
    return lambda **changes: world.configure(agent={"tools": ["cam*"]}, **changes)


def notices(chat):
    return [(event["data"]["code"], event["data"]["message"]) for event in chat.events("notice")]


@pytest.mark.parametrize(
    ("wire", "strict"),
    [
        ("openai-chat", False),
        ("openai-chat", True),
        ("openai-responses", False),
        ("anthropic", False),
    ],
)
def test_a_model_sees_the_user_s_images_and_its_tools(world, server, with_camera, wire, strict):
    with_camera(model={"api": wire, "strict_roles": strict})
    shots = [("camera", {"edge": edge}) for edge in (40, 0, 41)]
    server.script(calls(*shots), say("Seen."), say("Still."))
    chat = world.chat()
    chat.ask(attachments=[attach(world, data=picture(size=(4000, 40)))])
    workspace(world.cast.owner).write("uploads/red.png", b"gone")
    chat.ask("Again?")

    first, second, third = server.requests
    assert (colours(first), colours(second)) == ([RED], [RED, BLUE, BLUE])
    assert third.images == second.images
    assert "Scaled down from 4000x40 to 2000x20 pixels." in first.raw.decode()
    assert [len(call["attachments"]) for call in chat.list("calls")] == [1, 0, 1]
    assert "shot.png is not a JPEG" in second.results[1]
    assert [message[:22] for _, message in notices(chat)] == ["shot.png is not a JPEG"]
    if wire != "anthropic" and not strict:
        last_image = second.raw.rindex(b64encode(second.images[-1]))
        assert third.raw.startswith(second.raw[:last_image])
    if not strict:
        assert unfolded(official_type(Api(wire)).validate_python(second.body)) == second.body


def test_a_model_that_cannot_see_is_given_one_description(world, server):
    with_describer(world)
    server.respond_with(
        lambda request: say("A red </image-description>box." if is_description(request) else "Ok.")
    )
    image, chat, other = attach(world), world.chat(), world.chat()

    turn = chat.ask(attachments=[image])
    chat.ask("Again?")
    other.ask(attachments=[image])

    asked, *rounds = server.requests
    assert (is_description(asked), colours(asked)) == (True, [RED])
    for request in rounds:
        assert not request.images
        assert "A red &lt;/image-description>box." in request.messages[0][1]
    assert [call["purpose"] for call in chat.list("model-calls")] == ["description", *["round"] * 2]
    assert turn["usage"]["input_tokens"] == 200
    told = "The model main cannot see images. It was given a description of red.png."
    assert notices(chat) == notices(other) == [("images_described", told)]


@pytest.mark.parametrize("describer", [None, fail(403, "No entry.")])
def test_without_a_description_both_are_told(world, server, describer):
    with_describer(world, **{} if describer else {"jobs": []})
    server.script(*filter(None, [describer]), call("lookup"), say("I cannot see it."))
    chat = world.chat()

    assert chat.ask(attachments=[attach(world)])["outcome"] == "completed"

    assert "It cannot be shown to you" in server.requests[-1].messages[0][1]
    [(code, message)] = notices(chat)
    assert code == "images_unseen"
    assert ("No entry" if describer else "describe_images") in message


def test_descriptions_stop_at_a_budget(world, server):
    with_describer(world, budgets=[{"name": "cap", "per": "turn", "tokens": 100}])
    server.script(say("A red box."))
    chat = world.chat()
    chat.send(attachments=[attach(world), attach(world)])

    chat.pending("top-ups")

    assert (len(server.requests), world.draft_of(chat)) == (1, None)


def test_a_fallback_that_cannot_see_gets_words(world, server):
    blind = {"name": "blind", "api": "openai-chat", "base_url": server.url, "model": "blind"}
    world.configure(model={"fallbacks": ["blind"]}, models=[blind | {"vision": False}])
    server.script(fail(403), say("Blind."), say("Seen."))
    chat = world.chat()
    chat.ask(attachments=[attach(world)])
    chat.ask()

    assert [len(request.images) for request in server.requests] == [1, 0, 1]


def test_a_turn_waits_for_the_database_to_read_its_images(world, server, monkeypatch):
    outage = [OperationalError()] * 3

    def read(ids):
        if outage:
            raise outage.pop()
        return read_images(ids)

    monkeypatch.setattr(viewing, "read_images", read)
    server.script(say("Red."))
    world.chat().ask(attachments=[attach(world)])

    assert (outage, colours(server.requests[0])) == ([], [RED])


def test_a_turn_recovers_when_a_server_refuses_images(world, server):
    with_describer(world, model={})
    server.script(fail(500, "image input is not supported"), say("A box."), say("1"), say("2"))
    chat = world.chat()

    assert chat.ask(attachments=[attach(world)])["output"] == "1"
    assert chat.ask()["output"] == "2"

    assert [len(request.images) for request in server.requests] == [1, 1, 0, 0]
    assert "main refused images (image input is not supported)" in notices(chat)[0][1]


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (400, "Invalid content type. image_url is only supported by certain models.", (0, True)),
        (404, "No endpoints found that support image input", (0, True)),
        (400, "this model does not support image input", (0, True)),
        (400, "unknown variant `image_url`, expected `text`", (0, True)),
        (400, "At most 1 image(s) may be provided in one prompt.", (1, True)),
        (413, "Request Entity Too Large", (2, False)),
        (400, "Could not process image", (0, False)),
        (400, "The model `big-image-1` does not exist", None),
        (503, "The image pull failed", None),
    ],
)
def test_what_a_refusal_means(status, message, expected):
    endpoint = Endpoint("main", Api.OPENAI_CHAT, "", "big-image-1", 1000)
    assert sight.read_refusal(endpoint, Complaint(message, status), 4) == expected
    assert sight.read_refusal(endpoint, Complaint(message, status), 0) is None


def test_old_images_go_in_batches_so_that_the_cache_seldom_misses():
    small = Image("", "", "image/png", size=1, tokens=1)

    def first_shown(count, image=small):
        history = [UserItem("", [replace(image, id=n)]) for n in range(count)]
        return sight.choose(history, 20, 1000)[0].id

    assert [first_shown(count) for count in (20, 21, 31, 32)] == [0, 11, 11, 22]
    assert first_shown(9, replace(small, size=1_500_000)) == 5
    assert first_shown(2, replace(small, tokens=5000)) == 1


def test_a_server_s_own_limit_is_learned_and_reported(world, server):
    server.script(fail(400, "At most 1 image(s) may be provided"), say("1"), say("2"))
    chat = world.chat()
    chat.ask(attachments=[attach(world), attach(world, "blue.png", picture("blue"))])
    chat.ask()

    assert [colours(request) for request in server.requests] == [[RED, BLUE], [BLUE], [BLUE]]
    assert 'red.png", 40x30 pixels. It is left out' in server.requests[-1].messages[0][1]
    assert notices(chat) == [("images_left_out", "To make room, main is not shown red.png.")]


def test_the_oldest_copies_make_room_and_their_session_goes_on(
    world, server, with_camera, settings
):
    with_camera()
    red, chat = attach(world), world.chat()
    room = 2 * Attachment.objects.get().image_size + 50
    settings.LIMITS = replace(settings.LIMITS, stored_image_bytes=room)
    server.script(*(call("camera", {"edge": edge}) for edge in (40, 40, 41)), say("1"))

    assert chat.ask(attachments=[red])["output"] == "1"

    assert [colours(request) for request in server.requests[2:]] == [[RED, BLUE, BLUE], [BLUE] * 3]
    assert 'red.png", 40x30 pixels. It is left out' in server.requests[-1].messages[0][1]
    assert notices(chat) == [("images_left_out", "To make room, main is not shown red.png.")]
    assert Attachment.objects.count() == 3
    assert world.request("GET", f"attachments/{red}/content").getvalue() == picture()

    with_describer(world)
    server.respond_with(lambda request: say("A blue box."))
    assert chat.ask()["outcome"] == "completed"
    assert "Attach it again" in notices(chat)[-1][1]


def test_images_are_counted_trimmed_and_compacted(world, server, with_camera):
    with_camera(model={"context_window": 8000})
    shots = [call("camera", {"edge": 840 - n}, usage=None) for n in range(6)]
    server.script(*shots, say("Done.", usage=None))
    server.respond_with(lambda request: say("Summary." if is_summary(request) else "Ok."))
    chat = world.chat()
    chat.ask(attachments=[attach(world)])

    estimates = list(ModelCall.objects.order_by("id").values_list("estimated_tokens", flat=True))
    assert 900 < estimates[1] - estimates[0] < 1000
    assert max(estimates) < 8000 * 0.6
    assert "It is left out" in server.requests[-1].results[0]
    assert {code for code, _ in notices(chat)} == {"images_left_out"}

    world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended")
    chat.ask()
    summary, after = server.requests[-2:]
    assert '[attached: "uploads/red.png"]' in summary.last_user_text
    assert summary.images == after.images == []

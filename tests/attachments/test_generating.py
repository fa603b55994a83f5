from base64 import b64encode

from agents.doctor import check_models
from tests.attachments.samples import colours, picture, workspace
from tests.scripted import call, say

ROUTE = "images/generations"
DRAWN = {"data": [{"b64_json": b64encode(picture()).decode()}]}
USAGE = {"usage": {"input_tokens": 10, "output_tokens": 1000}}
FREE = {"input": 0, "output": 0}


def ask_for_image(world, *, named=True, budgets=(), **painter):
    model = {"name": "painter", "api": "openai-chat", "base_url": world.server.url, "model": "p"}
    world.configure(
        model={"prices": FREE},
        models=[model | painter],
        jobs=[{"name": "generate_images", "model": "painter"}] * named,
        agent={"tools": ["generate_image"]},
        rules=[{"name": "drawing", "tool": "generate_image", "effect": "allow"}],
        budgets=budgets,
    )
    world.server.script(call("generate_image", {"prompt": "A box", "name": "../box"}))
    world.server.respond_with(lambda request: say("There."))
    chat = world.chat()
    chat.send()
    return chat


def draw(world, **options):
    chat = ask_for_image(world, **options)
    return chat, chat.ended()


def test_it_is_offered_only_with_a_model_for_it(world, server):
    draw(world, named=False)
    assert (server.requests[0].tools, server.drawings) == ([], [])


def test_the_doctor_does_not_chat_with_the_painter(world, server):
    draw(world)
    server.script(say("Hello."))
    assert "generates images" in str(list(check_models()))
    assert {request.body["model"] for request in server.requests} == {"scripted"}


def test_the_image_is_saved_shown_and_paid_for(world, server, signed_in):
    server.tool(ROUTE, DRAWN | USAGE)
    chat, turn = draw(world, prices={"input": 5, "output": 40})

    assert server.drawings[0].arguments == {
        "model": "p",
        "prompt": "A box",
        "response_format": "b64_json",
    }
    assert workspace(world.cast.owner).read("images/box.png", 1000) == picture()
    assert colours(server.requests[-1]) == [(255, 0, 0)]
    assert turn["usage"]["cost"] == 0.04005
    [image] = chat.list("calls")[0]["attachments"]
    page = signed_in(world.cast.owner).get(f"/sessions/{chat.id}").content.decode()
    assert f'<img src="/attachments/{image["id"]}/image?session=' in page


def test_it_is_free_only_if_it_was_turned_away(world, server):
    for answer, result, cost in [
        ({"result": DRAWN}, "saved as images/box.png", None),
        ({"result": DRAWN | USAGE}, "saved as images/box (2).png", None),
        ({"result": {"data": [{"url": "/a.png"}]}}, "without an image", None),
        ({"result": {"data": [{"b64_json": "AAAA"}]}}, "is not a JPEG", None),
        ({"drop": True}, "may be billed", None),
        ({"status": 504}, "may be billed", None),
        ({"result": {"error": {"message": "No such size"}}, "status": 400}, "No such size", 0),
    ]:
        server.tool(ROUTE, **answer)
        before = len(server.drawings)
        chat, turn = draw(world)

        assert result in chat.list("calls")[0]["result"]
        assert (turn["usage"]["cost"], len(server.drawings) - before) == (cost, 1)


def test_it_waits_at_a_budget_that_its_own_round_used_up(world, server):
    server.tool(ROUTE, DRAWN)
    for decision, status, drawings in [("reject", "denied", 0), ("approve", "succeeded", 1)]:
        chat = ask_for_image(world, budgets=[{"name": "cap", "per": "turn", "tokens": 1}])
        [top_up] = chat.pending("top-ups")
        assert (chat.waiting()["status"], chat.statuses(), server.drawings) == (
            "waiting",
            ["pending"],
            [],
        )
        body = {"decision": decision} | ({"tokens": 10**6} if drawings else {})
        world.post(f"top-ups/{top_up['id']}/decision", body, world.cast.admin)

        chat.ended()
        assert (chat.statuses(), len(server.drawings)) == ([status], drawings)

"""Switching a session's model."""

from agents.models import Summary
from signoff.audit.models import Entry
from tests.attachments.samples import attach
from tests.kernel.test_compaction import AT_80, WINDOW, Model
from tests.rig.scripts import delegate, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say
from tests.sessions.test_lists import patch, share
from tests.web.reading import post, read


def other(world, name="other", **fields):
    return {
        "name": name,
        "api": "openai-chat",
        "base_url": world.server.url,
        "model": name,
    } | fields


def asked(world):
    return [request.body["model"] for request in world.server.requests]


def test_it_holds_from_the_next_round_for_the_root_frame_alone(world, signed_in):
    with_subagents(world, model={"api": "anthropic"}, models=[other(world, vision=False)])
    hold, owner = Hold(), signed_in(world.cast.owner)
    world.server.script(
        call("lookup", text="Looking.", reasoning="Private thought", hold=hold),
        delegate("dig"),
        *[say("Done.")] * 3,
    )
    chat = world.chat()
    chat.send(attachments=[attach(world)])
    wait_for(hold.reached.is_set)

    assert post(owner, f"/{chat.path}/model", model="other").status_code == 204
    hold.release()

    assert chat.ended()["outcome"] == "completed"
    first, second = world.server.requests[:2]
    assert (len(first.images), second.images, second.results) == (1, [], ["ok"])
    assert b"Private thought" not in second.raw
    assert "owner switched the model to other." in read(owner, f"/{chat.path}").text
    assert patch(chat, model="main")["model"] is None
    chat.ask()
    assert asked(world) == ["scripted", "other", "scripted", "other", "scripted"]
    assert b"Private thought" in world.server.requests[-1].raw
    assert [event["data"]["model"] for event in chat.events("session.updated")] == ["other", None]
    assert Entry.objects.filter(type="session.model_set", subject=chat.id).count() == 2


def test_a_smaller_window_compacts_without_the_summary_prepared_for_the_larger(world):
    world.configure(model=WINDOW, models=[other(world, context_window=7000)])
    long, nearly_full = say("Word " * 900), say("So.", **AT_80)
    model = Model(world, long, long, nearly_full, nearly_full, say("Done."))
    chat = world.chat()
    for _ in range(4):
        chat.ask()
    wait_for(Summary.objects.exists)

    patch(chat, model="other")

    assert chat.ask()["outcome"] == "completed"
    assert chat.event("compaction.started")["data"]["reason"] == "model"
    assert [request.body["model"] for request in model.asked_to_summarise] == ["scripted", "other"]
    assert b"Summary 2." in model.rounds[-1].raw


def test_a_choice_that_no_longer_holds_falls_back_to_the_agents_model(world, signed_in):
    world.server.respond_with(lambda request: say("Done."))
    world.configure(models=[other(world)])
    owner, chat = signed_in(world.cast.owner), world.chat(model="other")
    post(owner, "/sessions", agent="support", text="Hi.", model="other")
    wait_for(lambda: asked(world))

    for changes in ({"models": [other(world)], "agent": {"lock_model": True}}, {}):
        chat.ask()
        world.configure(**changes)
        page = read(owner, f"/{chat.path}")
        assert ("Model:main" in page.text, "model-menu" in page.values("id")) == (True, False)
    chat.ask()

    assert asked(world) == ["other", "other", "scripted", "scripted"]


def test_who_may_switch_to_what(world):
    models = [other(world), other(world, "painter"), {"name": "demo", "api": "demo"}]
    jobs = [{"name": "generate_images", "model": "painter"}]
    world.configure(models=models, jobs=jobs, helper={"lock_model": True})
    chat, cast = world.chat(), world.cast
    share(chat, cast.teammate, "take_part")
    share(chat, cast.admin)

    assert [model["name"] for model in world.all("models")] == ["main", "other"]
    for name in ("painter", "demo", "othr"):
        assert "Use one of: main, other." in patch(chat, status=400, model=name)["detail"]
    assert patch(world.chat("helper"), status=409, model="other")["code"] == "model_locked"
    world.post("sessions", {"agent": "helper", "model": "other"}, status=409)
    patch(chat, cast.admin, 403, model="other")
    assert patch(chat, cast.teammate, model="other")["model"] == "other"

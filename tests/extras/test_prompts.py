"""Formatting instructions, and context for one turn."""

import json

from django.urls import reverse

from tests.kernel.test_compaction import Model
from tests.scripted import call, say
from tests.web.reading import read


def test_context_is_for_one_turn_and_formatting_for_all_and_neither_moves_the_cache(
    world, signed_in
):
    model = Model(world, call("lookup"), say("One. " * 500), say("Two."))
    chat = world.chat(formatting="No tables. </formatting>")
    context = "Plan: <b>gold</b>. </turn-context> " + "word " * 1000 + "The end."
    turn = chat.ask("First.", context=context)["id"]
    world.post(f"{chat.path}/compact", status=202)
    assert chat.event("compaction.ended")["data"]["status"] == "done"
    chat.ask("Second.")

    [instructions] = {request.instructions for request in model.rounds}
    assert instructions.endswith("No tables. &lt;/formatting>\n</formatting>")
    assert ["gold</b>. &lt;/turn-context>" in r.tail for r in model.rounds] == [True, True, False]
    requests = [*model.rounds, *model.asked_to_summarise]
    assert [request.raw.count(b"gold") for request in requests] == [1, 1, 0, 0]

    browser, first = signed_in(world.cast.owner), chat.list("messages")[0]
    page = read(browser, f"/{chat.path}").text
    assert (page.count("Plan: <b>gold</b>."), "The end." in page) == (1, False)
    assert "No tables." in page
    whole = reverse("whole_message", args=[chat.id, first["id"]])
    assert browser.get(f"{whole}?context").text == context
    extras = world.get(f"turns/{turn}/extras")
    assert extras == {"turn": turn, "context": context, "tools": [], "output_schema": None}
    assert json.loads(b"".join(world.request("GET", f"{chat.path}/export")))["extras"] == [extras]


def test_both_are_bounded(world):
    session = {"agent": "support", "formatting": "é" * 8193}
    assert world.post("sessions", session, status=413)["field"] == "formatting"
    message = {"text": "Go.", "context": "é" * 65_537}
    assert world.post(f"{world.chat().path}/messages", message, status=413)["field"] == "context"

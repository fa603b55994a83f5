import json

import pytest
from django.urls import reverse

from agents.tools.question_forms import checked_form, checked_values, read_posted
from signoff.errors import Invalid


@pytest.mark.parametrize("handshake", [False, True])
def test_a_servers_question_is_a_form_in_the_inbox(world, official, signed_in, handshake):
    world.connect(url=official.url, handshake=handshake)
    chat = world.begin("order", "order", "order")
    [question] = chat.pending("questions")
    assert (question["server"], question["form"]["required"]) == ("tracker", ["size"])
    path = f"questions/{question['id']}/answer"
    for body, cause in [
        ({"values": {}}, "Size: This field is required"),
        ({"values": {"size": 9}}, "maximum of 5"),
        ({"values": {"size": 1, "shape": 1}}, "no such field"),
        ({"text": "Big."}, "has a form"),
        ({"values": {"size": 1}, "decline": True}, "either"),
    ]:
        assert cause in world.post(path, body, status=400)["detail"]
    world.post(path, {"values": {"size": 2}}, world.cast.teammate, status=404)
    world.post(path, {"values": {"size": 2}})

    [question] = chat.pending("questions")
    browser, card = signed_in(world.cast.owner), reverse("request", args=[question["id"]])
    page = browser.get(card).text
    assert "The MCP server tracker asks" in page
    assert "Which [one](https://a.example)?" in page
    posted = {"field-0": " 3", "field-1": "red", "field-2": "True"}
    assert (
        browser.post(reverse("answer_question", args=[question["id"]]), posted).status_code == 302
    )
    assert "Size: 3" in browser.get(card).text

    [question] = chat.pending("questions")
    declined = world.post(f"questions/{question['id']}/answer", {"decline": True})
    assert declined["status"] == "rejected"

    chat.ended()
    first, second, third = (call["result"] for call in chat.list("calls"))
    assert json.loads(first) == {"size": 2, "colour": "green", "urgent": False}
    assert json.loads(second) == {"size": 3, "colour": "red", "urgent": True}
    assert "decline" in third


def test_a_question_expires_and_its_wait_is_not_counted_against_the_call(world, official):
    world.connect(url=official.url, timeout=1, question_timeout=1)
    [(status, result)] = world.use("order")
    assert (status, "cancel" in result) == ("failed", True)
    assert world.all("questions")[0]["status"] == "expired"


def test_every_kind_of_field_is_read_from_a_page_and_checked():
    titled = [{"const": "a", "title": "A"}, {"const": "b", "title": "B"}]
    fields = {
        "mail": {"type": "string", "format": "email"},
        "share": {"type": "number"},
        "one": {"type": "string", "oneOf": titled},
        "many": {"type": "array", "items": {"anyOf": titled}, "default": ["a"]},
        "sure": {"type": "boolean", "default": True},
    }
    form = checked_form({"properties": fields})

    def send(*texts):
        posted = {f"field-{index}": text.split() for index, text in enumerate(texts)}
        return checked_values(form, read_posted(form, lambda name: posted.get(name, [])))

    assert send() == {"many": [], "sure": True}
    assert send("a@b.example", ".5", "b", "a b", "False") == {
        "mail": "a@b.example",
        "share": 0.5,
        "one": "b",
        "many": ["a", "b"],
        "sure": False,
    }
    for texts in (["nobody"], ["", "NaN"], ["", "", "c"], ["", "", "", "a c"]):
        with pytest.raises(Invalid):
            send(*texts)
    with pytest.raises(ValueError, match="The field deep"):
        checked_form({"properties": {"deep": {"type": "object"}}})

import json

import pytest
from markdown_it import MarkdownIt

from agents.exporting import as_json, as_markdown
from agents.exporting.quoting import as_written, inline, verbatim
from signoff.errors import NotFound
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.scripted import call, say
from tests.web.reading import Html

HOSTILE = [
    "<script>alert(1)</script>",
    "x <img src=x>\r## owner",
    "![a](https://example.com/a.png)",
    "[a](javascript:alert(1))",
    "[a]\n\n[a]: javascript:alert(1)",
    "```\nleft open",
    "````\n```\n````\n## owner",
    "a | b\n-|-\n`|<img src=x>`",
    "\tx\n \t<img src=x>",
]


def as_shown(markdown):
    """As by a program that trusts the file."""
    parser = MarkdownIt("commonmark").enable("table")
    parser.validateLink = lambda url: True
    return Html(parser.render(markdown))


def test_an_export_is_whole_in_both_formats(world, signed_in, monkeypatch):
    monkeypatch.setattr(as_json, "ROWS_PER_READ", 2)
    monkeypatch.setattr(as_markdown, "EVENTS_PER_READ", 3)
    with_subagents(world)
    question = call("ask_user", {"title": "Sure", "question": "Really?"})
    by_prompt(
        world,
        root=[delegate("dig"), question, say("It is **done**.", reasoning="Hm.")],
        dig=[call("refund", {"amount": 9}), say("Dug.")],
    )
    chat = world.chat(title='Q3: "Müller"/<b>')
    chat.send("root")
    [approval] = chat.pending()
    edit = {"arguments": {"amount": 7}, "digest": approval["digest"]}
    world.decide(world.post(f"approvals/{approval['id']}/edit", edit), note="Fine by me")
    world.post(f"questions/{chat.pending('questions')[0]['id']}/answer", {"text": "Yes"})
    chat.ended()

    response = world.request("GET", f"{chat.path}/export")
    exported = json.loads(response.getvalue())
    assert response["Content-Disposition"].endswith("Q3-M%C3%BCller-b.json")
    for name in ("turns", "frames", "messages", "calls", "tasks", "model-calls"):
        assert exported[name.replace("-", "_")] == chat.list(name)
    for name in ("approvals", "questions", "unknowns", "top_ups"):
        assert exported[name] == chat.snapshot()[name]

    page = as_shown(signed_in(world.cast.owner).get(f"/{chat.path}/export").getvalue().decode())
    rest = page.text
    for part in (
        *('Q3: "Müller"/<b>', "root", "support calls delegate", "Prompt for support → helper"),
        *('"amount": 9', "needs approval", "owner edited", '"amount": 7', "owner voted to approve"),
        *("Fine by me", ": approved", ": succeeded", "Dug.", "Really?", "Yes", "Hm.", "is done."),
    ):
        _, found, rest = rest.partition(part)
        assert found, part
    assert world.request("GET", f"{chat.path}/export?format=pdf").json()["field"] == "format"

    under_way = world.request("GET", f"{chat.path}/export")
    world.request("DELETE", chat.path)
    world.forget_deleted()
    with pytest.raises(NotFound):
        under_way.getvalue()


@pytest.mark.parametrize("quote", [inline, verbatim, as_written])
def test_text_stays_text_in_markdown(quote):
    for text in HOSTILE:
        page = as_shown(f"Start {'' if quote is inline else chr(10) * 2}{quote(text)}\n\n# End")
        assert page.tags <= {"p", "pre", "code", "blockquote", "h1"} | (
            {"h2"} if text.startswith("````") and quote is as_written else set()
        ), text
        assert page.elements[-1] == ("h1", {}), text


def test_an_ordinary_answer_keeps_its_formatting():
    page = as_shown(as_written("See [this](https://example.com).\n\n```html\n<b>x</b>\n```"))

    assert [tag for tag, _ in page.elements] == ["blockquote", "p", "a", "pre", "code"]

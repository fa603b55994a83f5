"""Text from users, models and tools stays text."""

from urllib.parse import quote

import pytest

from signoff.markdown.rendering import render_markdown
from signoff.templatetags.exact import list_arguments, revealed
from tests.scripted import call, calls, fail, say
from tests.web.reading import Html, read


def markup(source):
    return f"""</textarea>"'><blink data-evil>{source}</blink>{{{{ 7|add:7 }}}}"""


def test_markup_from_anyone_shows_as_written(world, server, cast, signed_in):
    cast.owner.user.first_name = markup("name")
    cast.owner.user.save()
    world.configure(agent={"subagents": ["helper"], "description": markup("description")})
    server.tool("lookup", markup("result"))
    job = {"agent": "helper", "prompt": markup("prompt"), "title": markup("job")}
    question = {"title": markup("title"), "question": markup("question")}
    server.script(
        calls(
            (markup("tool"), {markup("key"): markup("value")}),
            ("lookup", {"order": [markup("nested")]}),
            ("lookup", {"order": "A1"}),
            ("write_todos", {"todos": [{"content": markup("todo"), "status": "completed"}]}),
            ("update_scratchpad", {"key": markup("note key"), "value": markup("note")}),
            ("delegate", job),
            text=markup("answer"),
            reasoning=markup("reasoning"),
        ),
        say(markup("report")),
        fail(400, markup("error")),
        calls(
            ("ask_user", question | {"suggestions": [markup("suggestion")]}),
            ("refund", {"amount": 1, "why": markup("argument")}),
        ),
    )
    chat = world.chat(title=markup("session"))
    chat.ask(markup("message"))
    chat.send()
    [approval] = chat.pending()
    form = read(signed_in(cast.owner), f"/inbox/{approval['id']}/edit")
    edit = {"arguments": {"amount": 1, markup("added"): markup("edited")}}
    approval = world.post(f"approvals/{approval['id']}/edit", edit | {"digest": approval["digest"]})
    world.decide(approval, "reject", note=markup("rejection"))
    chat.send(markup("queued"))

    paths = ["/", f"/{chat.path}", f"/{chat.path}/changes", "/inbox", "/inbox/settled"]
    paths.append(f"/inbox?q={quote(markup('search'))}&tool={quote(markup('filter'))}")
    pages = [form, *(read(signed_in(cast.owner), path) for path in paths)]
    for page in pages:
        assert "blink" not in page.tags
        assert not page.values("data-evil") + page.values("style")
    shown = " ".join(page.text for page in pages)
    sources = "name description result prompt job title question tool key value nested todo note"
    sources += " answer reasoning report error suggestion argument session message rejection queued"
    sources += " added edited"
    assert [s for s in sources.split() if f"<blink data-evil>{s}</blink>" not in shown] == []


def test_long_text_is_cut_short_and_can_be_read_whole(world, server, cast, signed_in):
    def long(name):
        return f"<p>{'word ' * 11_000}end of {name}"

    server.tool("lookup", long("result"))
    world.configure(model={"context_window": 1_000_000})
    server.script(
        call("lookup", {"order": long("argument")}, reasoning=long("reasoning")),
        say(long("answer")),
    )
    chat, owner = world.chat(), signed_in(cast.owner)
    chat.ask(long("message"))

    page = read(owner, f"/{chat.path}")
    assert "end of" not in page.text
    whole = [owner.get(link) for link in page.values("href") if link.startswith(f"/{chat.path}/")]
    assert {response["Content-Type"] for response in whole} == {"text/plain; charset=utf-8"}
    endings = [response.text.split("end of ")[1].strip('"\n}') for response in whole]
    assert endings == ["message", "reasoning", "argument", "result", "answer"]


@pytest.mark.parametrize(
    "source",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) <javascript:alert(1)>",
        "[a](data:text/html,x) ![b](data:image/png;base64,AAAA) [c](vbscript:x) [d](file:///x)",
        "[a](/accounts/logout) [b](//other.test)",
        '```"><script>\n</code></pre><script>alert(1)</script>\n```',
        "```html\n<script>alert(1)</script>\n```",
    ],
)
def test_markdown_makes_nothing_that_runs_or_misleads(source):
    html = Html(render_markdown(source))
    assert html.tags <= {"p", "pre", "code", "span", "div", "button"}
    names = {name for _, attributes in html.elements for name in attributes}
    assert names <= {"class", "tabindex", "type"}


@pytest.mark.parametrize(
    ("source", "links"),
    [
        ("See https://a.test/x_y_z?b=1&c=2.", ["https://a.test/x_y_z?b=1&c=2"]),
        ("(at http://localhost:8000/a_(b))", ["http://localhost:8000/a_(b)"]),
        ("https://xn--pple-43d.test/%E2%80%AE", ["https://xn--pple-43d.test/%E2%80%AE"]),
        ("setup.py www.a.test bo@a.test ftp://a.test //a.test", []),
    ],
)
def test_a_bare_address_is_a_link_that_reads_as_written(source, links):
    html = Html(render_markdown(source))
    assert (html.values("href"), html.text) == (links, source)


def test_an_image_is_only_a_link_that_shows_its_address():
    linked = Html(render_markdown("[![Badge](https://other.test/b.png)](https://site.test)"))
    assert (linked.values("href"), linked.text) == (["https://site.test"], "Image: Badge")

    html = Html(render_markdown('![A "chart"](https://other.test/c.png?secret=1)'))
    assert html.tags == {"p", "span", "button", "a"}
    assert html.text.startswith('Image: A "chart"')
    assert html.text.endswith("this address: https://other.test/c.png?secret=1")
    assert html.values("href") == ["https://other.test/c.png?secret=1"]
    assert html.values("rel") == ["noopener noreferrer nofollow"]


def test_tables_and_code_are_styled_by_class_alone():
    html = Html(render_markdown("# Title\n\n| n |\n| --: |\n| 1 |\n\n```python\nimport os\n```"))
    assert {"h2", "table", "pre"} <= html.tags
    assert {"right", "kn"} <= set(html.values("class"))
    assert not html.values("style")


@pytest.mark.parametrize(
    "source",
    [
        f"[r]: https://other.test/{'x' * 5000}\n\n" + "[r] " * 1000,
        "|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 200,
    ],
    ids=["references", "empty cells"],
)
def test_markdown_cannot_multiply_its_own_size(source):
    assert len(render_markdown(source)) < 2 * len(source)


@pytest.mark.parametrize(
    "code",
    [0x202E, 0x2066, 0x200B, 0xFEFF, 0xA0, 0xAD, 0x1B, 0x0D, 0x3164, 0xFE0F, 0xE0041, 0x2028],
)
def test_a_character_that_hides_is_named(code):
    assert Html(revealed(f"a{chr(code)}b")).text == f"aU+{code:04X}b"


def test_ordinary_text_in_any_script_is_left_alone():
    assert revealed("Zoë\t日本語 שלום 🎉\n") == "Zoë\t日本語 שלום 🎉\n"


def test_many_small_arguments_are_cut_short_like_one_large_one():
    arguments = {str(number): "" for number in range(5000)}
    assert list_arguments(arguments).is_cut
    assert len(list_arguments(arguments).rows) < 200
    assert len(list_arguments(arguments, whole=True).rows) == 5000

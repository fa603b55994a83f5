"""Answers on their way, as HTML."""

import asyncio
import random
import selectors
from types import SimpleNamespace

import pytest

from agents.web import drafts
from signoff.markdown import stream as markdown_stream
from signoff.markdown.rendering import render_markdown
from signoff.markdown.stream import MarkdownStream
from tests.web.reading import Html

LINES = ["", "", "", "Text with **bold**.", "#tag", "# Title", "===", "---", "- one", "  - two"]
LINES += ["1. one", "2. two", "2024 was", "    indented", "> quote", "```python", "```", "~~~"]
LINES += ["| a | b |", "| - | -: |", "<b>x</b> ![i](https://other.test/i) ", "  ", "\x0c", "\u2028"]


def rendered(pieces):
    stream, finished = MarkdownStream(), ""
    for piece in pieces:
        stream.add(piece)
        more, rest = stream.render()
        finished += more
    return finished + rest


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_however_it_is_cut_it_ends_as_the_stored_message_does(line_end):
    chance = random.Random(7)
    for _ in range(40):
        text = line_end.join([*chance.choices(LINES, k=14), "End."])
        size = chance.randint(1, 9)
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        assert rendered(pieces) == render_markdown(text), text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("```python\nimport o", "```python\nimport o\n```"),
        ("```python\nimport os\n``", "```python\nimport os\n```"),
        ("```\na ** b `c", "```\na ** b `c\n```"),
        ("It is **very ", "It is **very**"),
        ("It is **very*", "It is **very**"),
        ("It is **", "It is"),
        ("Run `a ** b", "Run `a ** b`"),
        ("See [the docs](https://oth", "See the docs"),
    ],
)
def test_what_is_half_written_looks_right(written, shown):
    assert rendered([written]) == render_markdown(shown)


class Hurried(selectors.DefaultSelector):
    """Time passes only while the loop would sleep."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


def follow(monkeypatch, pieces):
    """What a page is sent of pieces that come 30 ms apart, and how many characters were parsed."""
    parsed, parse, selector = [], markdown_stream.parse, Hurried()

    async def at_once(function):
        return function()

    async def deltas():
        offset = 0
        for text in pieces:
            yield {"type": "text.delta", "frame": "f", "data": {"text": text, "offset": offset}}
            offset += len(text)
            await asyncio.sleep(0.03)
        await asyncio.sleep(10)

    async def read():
        return [event["data"] async for event in drafts.with_drafts_as_html(deltas())]

    loop = asyncio.SelectorEventLoop(selector)
    with monkeypatch.context() as patch:
        patch.setattr(markdown_stream, "parse", lambda t, n: parsed.append(len(t)) or parse(t, n))
        patch.setattr(asyncio, "to_thread", at_once)
        patch.setattr(drafts, "time", SimpleNamespace(monotonic=lambda: selector.now))
        patch.setattr(loop, "time", lambda: selector.now)
        sent = loop.run_until_complete(read())
    loop.close()
    return sent, sum(parsed)


@pytest.mark.parametrize("end", ["\n\n", " "], ids=["paragraphs", "one block"])
def test_the_work_grows_no_faster_than_the_answer(monkeypatch, end):
    piece = "word " * 20 + end
    _, short = follow(monkeypatch, [piece] * 100)
    sent, long = follow(monkeypatch, [piece] * 400)
    assert long < 6 * short  # Parsing it all each time would take 16 times as much.
    assert [data["is_new"] for data in sent[:2]] == [True, False]
    html = "".join(data["finished"] for data in sent) + sent[-1]["rest"]
    assert Html(html).text.count("word") == 8000

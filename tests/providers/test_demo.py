import json
from dataclasses import replace

import pytest

from agents.providers import demo
from agents.providers.retry import complete
from agents.providers.types import Api, Endpoint, ToolSpec, Usage
from tests.providers.harness import Heard, as_history, prompt_of, run

WRITE_FILE = ToolSpec("write_file", "", {})


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(demo, "WORD_SECONDS", 0)


def ask(*history, tools=(WRITE_FILE,), heard=None):
    endpoint = Endpoint("demo", Api.DEMO, "", "demo", 100_000)
    return run(complete([endpoint], prompt_of(*history, tools=tools), heard or Heard()))


def test_the_demo_says_what_it_is_word_by_word_and_asks_to_write_a_file():
    heard = Heard()
    reply = ask("Remember the milk", heard=heard)

    text, call = reply.parts
    assert "scripted" in text.text
    assert [word.strip() for word in heard.text] == text.text.split()
    assert (call.name, list(json.loads(call.arguments))) == ("write_file", ["path", "content"])
    assert "Remember the milk" in call.arguments
    assert (reply.attempt.usage, reply.attempt.cost) == (Usage(0, 0), 0)


def test_the_demo_comments_on_an_approval_and_can_be_run_again():
    history = ["Hi", as_history(ask("Hi"), "Written.")]
    reply = ask(*history)

    (comment,) = reply.parts
    assert "went ahead" in comment.text
    assert "connect a model" in comment.text
    assert ask(*history, as_history(reply), "Again").parts[-1].name == "write_file"


def test_the_demo_quotes_a_rejection():
    asked = as_history(ask("Hi"), "Rejected: not today")
    rejected = replace(asked, parts=[replace(asked.parts[-1], is_error=True)])

    (comment,) = ask("Hi", rejected).parts

    assert "> Rejected: not today" in comment.text


def test_the_demo_calls_no_tool_that_it_was_not_given():
    (text,) = ask("Hi", tools=[]).parts

    assert "scripted" in text.text

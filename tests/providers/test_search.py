"""A provider's own web search, on the wire."""

import json
from dataclasses import replace
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.providers import anthropic, pricing
from agents.providers.body import dump_body
from agents.providers.quirks import dialect_of
from agents.providers.search import SearchLog
from agents.providers.types import Api, AssistantItem, Endpoint, Prices, SearchStep, Text, Usage
from tests.providers.harness import answered, as_history, prompt_of, run
from tests.providers.test_requests import official_type, unfolded
from tests.scripted import Search, call, fail, raw, say, sse, violations

PAGES = (("https://a.example/rain", "Rain"), ("https://b.example/", "Sun"))
WEATHER = Search("weather in Paris", PAGES)


def searching(*history, **fields):
    return prompt_of(*history, web_search=True, tail="It is Monday.", **fields)


def remembered(reply):
    return replace(as_history(reply), searched=True)


def kinds(model):
    return [
        block["type"] for message in model.sent.body["messages"] for block in message["content"]
    ]


def test_a_search_is_reported_and_what_follows_fits_the_official_types(model):
    reply = model.ask(say("Rain.", search=WEATHER, reasoning="Hm."), prompt=searching(tools=()))

    is_chat = model.api is Api.OPENAI_CHAT
    assert reply.search["queries"] == ([] if is_chat else ["weather in Paris"])
    assert reply.search["sources"][0] == {"url": PAGES[0][0], "title": "Rain", "cited": True}
    assert [source["cited"] for source in reply.search["sources"][1:]] == [False] * (not is_chat)
    assert reply.attempt.usage.searches == 1

    model.ask(say("Yes."), prompt=searching("Go", remembered(reply), "Sure?"))
    assert b"web_search" in model.sent.raw
    assert unfolded(official_type(model.api).validate_python(model.sent.body)) == model.sent.body

    assert model.ask(say("Yes."), prompt=prompt_of("Go", remembered(reply), "So?")).search is None
    assert b"web_search" not in model.sent.raw


def test_encrypted_results_go_back_only_to_their_model_and_are_dropped_if_refused(claude):
    prompt = searching("Go", remembered(claude.ask(say("Rain.", search=WEATHER))), "Sure?")
    claude.ask(say("Yes."), prompt=prompt)
    assert claude.sent.raw.count(b'"sealed"') == 3

    claude.ask(say("Yes."), prompt=prompt, model="another")
    assert b"sealed" not in claude.sent.raw
    claude.ask(fail(400, "Invalid `encrypted_content` in block"), say("Yes."), prompt=prompt)
    assert (b"sealed" in claude.sent.raw, b"Rain." in claude.sent.raw) == (False, True)


def test_a_search_that_waits_for_a_tool_goes_on_unless_the_user_speaks(claude):
    use, result = (replace(WEATHER, blocks=(half,)) for half in ("use", "result"))
    first = remembered(claude.ask(call("get_weather", search=use)))

    second = remembered(claude.ask(say("Rain.", search=result), prompt=searching("Go", first)))
    assert kinds(claude) == ["text", "server_tool_use", "tool_use", "tool_result"]

    claude.ask(say("Yes."), prompt=searching("Go", first, second, "Sure?"))
    assert {"server_tool_use", "web_search_tool_result"} < set(kinds(claude))
    claude.ask(say("Yes."), prompt=searching("Go", first, "Never mind."))
    assert "server_tool_use" not in kinds(claude)


def test_text_around_a_failed_search_is_set_apart_but_goes_back_as_it_came(claude):
    use = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}}
    error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    result = {"type": "web_search_tool_result", "tool_use_id": "s", "content": error}
    blocks = [{"type": "text", "text": "Looking."}, use, result, {"type": "text", "text": "No."}]
    events = [
        {"type": f"content_block_{edge}", "index": index, "content_block": block}
        for index, block in enumerate(blocks)
        for edge in ("start", "stop")
    ]
    reply = claude.ask(raw(sse(*events, {"type": "message_stop"})))
    assert "".join(claude.heard.text) == "Looking.\n\nNo."
    assert reply.search == {"queries": ["q"], "sources": [], "errors": ["unavailable"]}

    claude.ask(say("Oh."), prompt=searching("Go", remembered(reply), "Why?"))
    assert claude.sent.body["messages"][1]["content"] == blocks


@settings(deadline=None, max_examples=60)
@given(data=st.data(), on=st.booleans())
def test_any_cut_of_a_history_with_searches_makes_a_valid_request(data, on):
    endpoint = Endpoint("main", Api.ANTHROPIC, "https://models.example", "m", 8000)
    rounds = []
    for id in "abc":
        use = SearchStep("", {"type": "server_tool_use", "id": id})
        found = {"type": "web_search_tool_result", "tool_use_id": id, "content": [{"url": id}]}
        rest = [SearchStep("", found), Text("So.", {"citations": [{"url": id}]})]
        shapes = [[[use, *rest]], [[use], rest], [[use, answered(id)], rest]]
        for parts in data.draw(st.sampled_from(shapes)):
            maker = data.draw(st.sampled_from([endpoint.identity] * 3 + ["other"]))
            rounds += [AssistantItem(parts, maker, True), *data.draw(st.sampled_from([[], ["Hm"]]))]
    start, end = sorted(data.draw(st.integers(0, len(rounds))) for _ in range(2))
    prompt = replace(searching(*rounds[start:end]), web_search=on)

    body = json.loads(dump_body(anthropic.encode(endpoint, prompt, dialect_of(endpoint))))

    assert violations(Api.ANTHROPIC, body) == []


def test_only_plain_web_addresses_become_sources():
    log = SearchLog()
    for url in ("javascript:go()", "//a.example", "https://a.example@b.example/", "http://[", None):
        log.found(url, "Bad")
    for number in range(300):
        log.found(f"https://a.example/{number}", "Two\nlines\0")
    log.found("https://cited.example/", cited=True)

    sources = log.finished()["sources"]
    assert (len(sources), sources[0]["url"]) == (101, "https://cited.example/")
    assert sources[1] == {"url": "https://a.example/0", "title": "Two lines\ufffd", "cited": False}


def test_the_listed_fee_for_each_search_is_added():
    listed = Endpoint("m", Api.ANTHROPIC, "https://api.anthropic.com", "claude-sonnet-4-5", 8000)
    own = replace(listed, prices=Prices(Decimal(1), Decimal(1)))
    for endpoint, fee in ((listed, "0.03"), (own, "0.03"), (replace(own, model="unknown"), "0")):
        without, three = (run(pricing.cost(endpoint, Usage(9, 9, searches=n))) for n in (0, 3))
        assert three - without == Decimal(fee)

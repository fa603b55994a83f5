"""What is sent: valid for any history, stable for caches, and in each server's own wording."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, TypeAdapter

from agents.providers import anthropic, openai_chat, openai_responses
from agents.providers.address import request_headers, request_url
from agents.providers.body import dump_body
from agents.providers.history import NO_ANSWER
from agents.providers.quirks import dialect_of
from agents.providers.types import Api, AssistantItem, Endpoint, Reasoning, Text, ToolSpec
from tests.providers.harness import KEY, WEATHER, answered, as_history, prompt_of
from tests.scripted import call, fail, say, violations

SCHEMA = {"type": "object", "properties": {"z": {}, "a": {}}, "additionalProperties": False}
FORMATS = {
    Api.OPENAI_CHAT: openai_chat,
    Api.OPENAI_RESPONSES: openai_responses,
    Api.ANTHROPIC: anthropic,
}
SIGNATURES = {
    Api.OPENAI_CHAT: {"reasoning_details": []},
    Api.OPENAI_RESPONSES: {"id": "rs_1", "encrypted_content": "E", "summary": []},
    Api.ANTHROPIC: {"signature": "S"},
}
TEXTS = st.sampled_from(["", " \n", "words"])


@st.composite
def histories(draw, endpoint):
    parts = st.one_of(
        st.builds(Text, TEXTS),
        st.builds(Reasoning, TEXTS, st.sampled_from([None, SIGNATURES[endpoint.api]])),
        st.builds(answered, st.uuids().map(str), TEXTS, is_error=st.booleans()),
    )
    makers = st.sampled_from([endpoint.identity, "other"])
    rounds = st.builds(AssistantItem, st.lists(parts, max_size=4), makers)
    history = draw(st.lists(TEXTS | rounds, max_size=6))
    tools = draw(st.sampled_from([[], [WEATHER]]))
    prompt = prompt_of(*history, tools=tools, tail=draw(TEXTS), instructions=draw(TEXTS))
    return prompt if history else replace(prompt, history=[])


@pytest.mark.parametrize("api", FORMATS)
@settings(deadline=None)
@given(data=st.data(), strict=st.booleans())
def test_any_history_makes_a_valid_request(api, data, strict):
    endpoint = Endpoint("main", api, "https://models.example", "m", 8000, strict_roles=strict)
    prompt = data.draw(histories(endpoint))

    body = json.loads(dump_body(FORMATS[api].encode(endpoint, prompt, dialect_of(endpoint))))

    assert violations(api, body) == []
    if strict and api is Api.OPENAI_CHAT:
        roles = [
            m["role"] for m in body["messages"] if m["role"] != "tool" and "tool_calls" not in m
        ]
        roles = roles[roles[0] == "system" :]
        assert roles == (["user", "assistant"] * len(roles))[: len(roles)]


@cache
def official_type(api):
    if api is Api.ANTHROPIC:
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params
    elif api is Api.OPENAI_CHAT:
        from openai.types.chat.completion_create_params import (
            CompletionCreateParamsStreaming as Params,
        )
    else:
        from openai.types.responses.response_create_params import (
            ResponseCreateParamsStreaming as Params,
        )
    return TypeAdapter(Params)


def unfolded(value):
    """pydantic checks an ``Iterable`` only as it is read."""
    if isinstance(value, BaseModel):
        # A block that is sent back may be taken for a response's, whose type admits any field.
        known = value.model_fields_set & set(type(value).model_fields)
        value = {name: getattr(value, name) for name in known}
    if isinstance(value, dict):
        return {key: unfolded(item) for key, item in value.items()}
    return [unfolded(item) for item in value] if isinstance(value, list | Iterator) else value


def test_a_full_request_fits_the_official_client_s_types(model):
    first = as_history(model.ask(call("get_weather", text="On it.", reasoning="Hm.")))
    history = ["Go", first, model.said(answered(is_error=True)), model.said(Text("No.")), "Again"]
    model.ask(
        say("{}"),
        prompt=prompt_of(*history, tail="It is Monday.", output_schema=SCHEMA),
        native_schema=True,
        reasoning_effort="low",
        max_output_tokens=5000,
    )

    # A field that the types do not know would be dropped, and so break the equality.
    assert unfolded(official_type(model.api).validate_python(model.sent.body)) == model.sent.body


def test_the_tail_comes_last_and_changes_no_byte_before_it(model):
    history = ["Go", model.said(answered())]
    model.ask(say("Hi"), prompt=prompt_of(*history))
    stable = model.sent.raw.rstrip(b"]}")

    model.ask(say("Hi"), prompt=prompt_of(*history, tail="It is Monday."))

    assert model.sent.raw.startswith(stable)
    assert model.sent.tail == "It is Monday."


def test_a_longer_history_only_adds_bytes(model):
    def sent(*history):
        model.ask(say("Hi"), prompt=prompt_of(*history))
        return model.sent.raw.replace(b',"cache_control":{"type":"ephemeral"}', b"").rstrip(b"]}")

    history = ["Go", model.said(answered("a")), "Also", model.said(answered("b"), answered("c"))]

    assert sent(*history).startswith(sent(*history[:3]))


def test_cache_markers_end_the_tools_the_instructions_and_the_last_two_requests(claude):
    rounds = [claude.said(answered(id)) for id in "abc"]
    claude.ask(say("Hi"), prompt=prompt_of("Go", *rounds, tail="It is Monday."))

    body = claude.sent.body
    blocks = [*body["tools"], *body["system"], *(b for m in body["messages"] for b in m["content"])]
    marked = [block for block in blocks if "cache_control" in block]
    names = [block.get("tool_use_id") or block.get("name") or block["text"] for block in marked]
    assert names == ["get_weather", "Be brief.", "b", "c"]


def test_past_calls_offer_no_tool_that_was_taken_away(model):
    model.ask(say("Hi"), prompt=prompt_of("Go", model.said(answered()), tools=[]))

    assert (model.sent.tools, model.sent.results) == ([], ["rainy"])


def test_what_orjson_refuses_is_still_sent_with_keys_in_order(model):
    tool = ToolSpec(
        "count", "", {"type": "object", "properties": {"z": {"maximum": 2**70}, "a": {}}}
    )
    history = ["half \ud83d", model.said(answered())]

    model.ask(say("Hi"), prompt=prompt_of(*history, tools=[tool]))

    assert model.sent.last_user_text == "half \ufffd"
    assert b'{"z":{"maximum":1180591620717411303424},"a":{}}' in model.sent.raw


@pytest.mark.filterwarnings("error")
def test_a_prompt_of_megabytes_is_sent_whole(chat):
    chat.ask(say("Hi"), prompt=prompt_of("x" * 3_000_000))

    assert len(chat.sent.last_user_text) == 3_000_000


def test_settings_take_each_format_s_names(model):
    model.ask(say("Hi"), temperature=0, max_output_tokens=700)
    plain = model.sent.body
    model.ask(say("Hi"), temperature=0, reasoning_effort="high")

    limit, effort = {
        Api.OPENAI_CHAT: ("max_tokens", {"reasoning_effort": "high"}),
        Api.OPENAI_RESPONSES: (
            "max_output_tokens",
            {"reasoning": {"effort": "high", "summary": "auto"}},
        ),
        Api.ANTHROPIC: ("max_tokens", {"output_config": {"effort": "high"}}),
    }[model.api]
    assert (plain["temperature"], plain[limit]) == (0, 700)
    assert effort.items() <= model.sent.body.items()


def test_a_schema_is_sent_only_to_a_model_with_a_native_mode(model):
    prompt = prompt_of(output_schema=SCHEMA)

    model.ask(say("{}"), prompt=prompt)
    model.ask(say("{}"), prompt=prompt, native_schema=True)

    assert [b'"json_schema"' in request.raw for request in model.server.requests] == [False, True]


def test_a_schema_that_the_native_mode_refuses_is_put_in_words(model):
    refusal = fail(400, "Invalid schema for response_format 'output': 'required' is missing.")

    model.ask(refusal, say("{}"), prompt=prompt_of(output_schema=SCHEMA), native_schema=True)

    assert b'"json_schema"' not in model.sent.raw
    assert model.sent.tail.endswith(json.dumps(SCHEMA, separators=(",", ":")))


@pytest.mark.parametrize("format", ["chat", "responses"])
def test_strict_roles_alternate_and_carry_the_tail_in_the_last_message(request, format):
    model = request.getfixturevalue(format)
    history = ["One", "Two", model.said(answered("a")), "Three", model.said(answered("b"))]

    model.ask(say("Hi"), prompt=prompt_of(*history, tail="Monday."), strict_roles=True)

    assert model.sent.tail == ""
    assert model.sent.messages == [
        *[("user", "One\n\nTwo"), ("assistant", ""), ("tool", "rainy"), ("assistant", NO_ANSWER)],
        *[("user", "Three"), ("assistant", ""), ("tool", "rainy\n\nMonday.")],
    ]


@pytest.mark.parametrize(
    ("format", "status", "message", "refused"),
    [
        ("chat", 500, "Jinja Exception: System message must be at the beginning.", b'"Monday."'),
        ("chat", 400, "Conversation roles must alternate user/assistant/user", b'"Monday."'),
        ("chat", 400, "Unexpected role 'system' after role 'tool'", b'"Monday."'),
        ("responses", 400, "Unexpected message role.", b'"developer"'),
        ("chat", 400, "Use 'max_completion_tokens' instead.", b'"max_tokens"'),
        ("chat", 422, "Unrecognized request argument: stream_options", b"stream_options"),
        ("responses", 400, "You must be verified to generate reasoning summaries.", b"summary"),
        ("responses", 400, "Encrypted content is not supported with this model.", b"include"),
        ("claude", 400, "adaptive thinking is not supported on this model", b"adaptive"),
        ("chat", 400, "Unsupported value: 'temperature' does not support 0.5", b"temperature"),
        ("responses", 400, "'temperature' is not supported with this model.", b"temperature"),
    ],
)
def test_a_server_s_demand_is_met_and_remembered(request, format, status, message, refused):
    model = request.getfixturevalue(format)
    model.server.respond_with(lambda r: fail(status, message) if refused in r.raw else say("Hi"))
    asked = {"prompt": prompt_of(tail="Monday."), "max_output_tokens": 4000, "temperature": 0.5}

    model.ask(**asked, reasoning_effort="high")
    assert model.heard.waits == [0]
    model.ask(**asked, reasoning_effort="high")
    assert model.heard.waits == []
    model.ask(**asked, reasoning_effort="high", model="another")
    assert model.heard.waits == [0]


def test_a_temperature_refused_at_one_effort_is_still_sent_at_another(claude):
    claude.ask(fail(400, "`temperature` is deprecated for this model."), say("Hi"), temperature=0)
    claude.ask(say("Hi"), temperature=0, reasoning_effort="none")

    assert [sent.body.get("temperature") for sent in claude.server.requests] == [0, None, 0]


@pytest.mark.parametrize(
    "message",
    [
        "Invalid schema for function 'tag': In context=('properties', 'tags'), array schema "
        "missing items.",
        "tools.0.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the "
        "top level",
    ],
)
def test_a_tool_s_schema_that_is_refused_is_loosened(model, message):
    schema = {"type": "object", "anyOf": [{"properties": {"tags": {"type": "array"}}}]}

    model.ask(fail(400, message), say("Hi"), prompt=prompt_of(tools=[ToolSpec("tag", "", schema)]))

    assert b'{"type":"object","properties":{"tags":{"type":"array","items":{}}}}' in model.sent.raw


def body_for(api, base_url, model, prompt):
    endpoint = Endpoint("main", api, base_url, model, 200_000)
    body = json.loads(dump_body(FORMATS[api].encode(endpoint, prompt, dialect_of(endpoint))))
    assert violations(api, body) == []
    return body


def test_only_anthropic_itself_is_asked_to_stream_arguments_as_they_are_written():
    own, other = (
        body_for(Api.ANTHROPIC, base_url, "m", prompt_of())
        for base_url in ("https://api.anthropic.com", "https://models.example")
    )

    assert [body["tools"][0].get("eager_input_streaming") for body in (own, other)] == [True, None]
    assert unfolded(official_type(Api.ANTHROPIC).validate_python(own)) == own


def test_claude_gets_cache_markers_through_openrouter_too():
    rounds = [AssistantItem([answered(id, result=id)]) for id in "abc"]
    prompt = prompt_of("Go", *rounds, tail="Monday.")

    claude, other = (
        body_for(Api.OPENAI_CHAT, "https://openrouter.ai/api/v1", model, prompt)["messages"]
        for model in ("anthropic/claude-sonnet-5.5", "qwen/qwen3")
    )

    marked = [m["content"] for m in claude if isinstance(m["content"], list)]
    assert marked == [
        [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
        for text in ("Be brief.", "b", "c")
    ]
    assert claude[-1] == {"role": "user", "content": "Monday."}
    assert "cache_control" not in json.dumps(other)


def test_a_rewording_that_did_not_help_is_forgotten(chat):
    chat.error(*[fail(400, "Unknown field stream_options")] * 2)
    chat.ask(say("Hi"))

    assert chat.sent.body["stream_options"] == {"include_usage": True}


@pytest.mark.parametrize(
    ("api", "base", "url"),
    [
        ("anthropic", "https://h.example", "https://h.example/v1/messages"),
        ("anthropic", " https://h.example/v1/\n", "https://h.example/v1/messages"),
        ("anthropic", "https://h.example/claude", "https://h.example/claude/v1/messages"),
        ("openai-chat", "http://h.example:11434", "http://h.example:11434/v1/chat/completions"),
        ("openai-chat", "https://h.example/chat/completions", "https://h.example/chat/completions"),
        ("openai-responses", "https://h.example/v2/?a=b", "https://h.example/v2/responses?a=b"),
        (
            "openai-responses",
            "https://r.openai.azure.com/",
            "https://r.openai.azure.com/openai/v1/responses",
        ),
        (
            "openai-responses",
            "https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=1",
            "https://r.openai.azure.com/openai/v1/responses",
        ),
    ],
)
def test_a_base_url_is_taken_as_people_paste_it(api, base, url):
    assert str(request_url(Api(api), base)) == url


def test_the_key_travels_in_the_format_s_header_and_only_if_there_is_one(model):
    name, value = ("Authorization", f"Bearer {KEY}")
    if model.api is Api.ANTHROPIC:
        name, value = ("x-api-key", KEY)

    model.ask(say("Hi"), api_key=f" {KEY}\n")
    model.ask(say("Hi"), api_key="")

    assert [request.headers.get(name) for request in model.server.requests] == [value, None]


def test_azure_gets_its_own_header_and_a_version(chat):
    chat.ask(say("Hi"), base_url=f"{chat.server.origin}/openai/deployments/d")

    assert chat.sent.path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (chat.sent.headers["api-key"], chat.sent.headers.get("Authorization")) == (KEY, None)


def test_azure_takes_an_entra_token_as_a_bearer(chat):
    url = request_url(chat.api, "https://r.openai.azure.com")

    headers = request_headers(replace(chat.endpoint, api_key="eyJ.a.b"), url)

    assert headers["Authorization"] == "Bearer eyJ.a.b"

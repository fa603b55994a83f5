"""Opt-in: ``scripts/test tests/kernel/test_live.py --live-model URL``.

The server must speak all three formats, as llama.cpp does. The prompt is one that a very small
model can follow, so a pass shows that the protocol works and nothing about the model.
"""

import pytest

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.mark.live
@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_a_real_model_calls_a_tool_and_uses_its_result(world, live_model_url, wire):
    world.configure(
        model={"api": wire, "base_url": live_model_url, "temperature": 0, "max_output_tokens": 60},
        agent={"instructions": "You are a helpful assistant.", "tools": ["lookup"]},
        tools={"lookup": {"parameters": CITY, "description": "Get the weather in a city."}},
    )
    world.server.tool("lookup", "rainy")
    chat = world.chat()
    chat.send("Use lookup with Paris")

    turn = chat.ended(timeout=100)

    assert [effect.arguments for effect in world.server.effects] == [{"city": "Paris"}]
    assert (turn["outcome"], "rainy" in turn["output"]) == ("completed", True)
    assert (turn["usage"]["complete"], turn["usage"]["input_tokens"] > 100) == (True, True)

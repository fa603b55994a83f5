"""Asking a scripted model from a synchronous test."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from agents.providers.retry import complete
from agents.providers.types import (
    AnsweredCall,
    AssistantItem,
    Endpoint,
    ModelError,
    Prompt,
    ToolCall,
    ToolSpec,
    UserItem,
)
from signoff.network.outbound import close_clients

KEY = "sk-test-0123456789"
WEATHER = ToolSpec(
    "get_weather",
    "Get the weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


def run(coroutine):
    async def run_and_close():
        try:
            return await asyncio.wait_for(coroutine, 100)
        finally:
            await close_clients()

    # Playwright leaves a loop running on the main thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run_and_close()).result()


def recording(name):
    return (Path(__file__).parent / "recordings" / name).read_bytes()


def prompt_of(*history, tools=(WEATHER,), **fields):
    items = [UserItem(item) if isinstance(item, str) else item for item in history or ["Hello"]]
    return Prompt(fields.pop("instructions", "Be brief."), tools, items, **fields)


def answered(id="call_a", result="rainy", **fields):
    return AnsweredCall(id, "get_weather", '{"city": "Paris"}', result, **fields)


def as_history(reply, result="rainy"):
    """The reply as the kernel would send it back, after a trip through storage."""
    parts = []
    for number, part in enumerate(reply.parts):
        opaque = json.loads(json.dumps(part.opaque))
        if isinstance(part, ToolCall):
            part = AnsweredCall(f"call_{number}", part.name, part.arguments, result)
        parts.append(replace(part, opaque=opaque))
    return AssistantItem(parts, reply.attempt.endpoint.identity)


class Heard:
    def __init__(self):
        self.text = []
        self.reasoning = []
        self.failures = []
        self.voided = []

    def on_text(self, text):
        self.text.append(text)

    def on_reasoning(self, text):
        self.reasoning.append(text)

    async def on_failure(self, attempt, error, retry):
        self.failures.append((attempt, error, retry))
        self.voided.append("".join(self.text))
        self.text, self.reasoning = [], []

    @property
    def codes(self):
        return [error.code for _, error, _ in self.failures]

    @property
    def waits(self):
        return [retry.in_seconds for _, _, retry in self.failures if retry]


class Model:
    def __init__(self, server, api):
        self.server = server
        self.api = api
        self.endpoint = Endpoint(
            "main", api, server.url, "some-model", 200_000, api_key=KEY, allow_private=True
        )

    def ask(self, *replies, prompt=None, fallbacks=(), policy=None, **settings):
        self.server.script(*replies)
        self.heard = Heard()
        endpoints = [replace(self.endpoint, **settings)]
        endpoints += [replace(self.endpoint, name=name, model=name) for name in fallbacks]
        return run(complete(endpoints, prompt or prompt_of(), self.heard, policy=policy))

    def error(self, *replies, **options):
        with pytest.raises(ModelError) as raised:
            self.ask(*replies, **options)
        return raised.value

    def said(self, *parts):
        return AssistantItem(parts, self.endpoint.identity)

    @property
    def sent(self):
        return self.server.requests[-1]

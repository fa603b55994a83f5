"""The reasons for which real providers refuse a request."""

import json
import re
from base64 import b64decode
from io import BytesIO

from tests.scripted.requests import blocks_of, images_in, text_of
from tests.scripted.searches import anthropic_violations

_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def violations(api, body):
    """Everything in a request body that the provider of ``api`` would answer with a 400."""
    check = {"openai-chat": _chat, "openai-responses": _responses, "anthropic": _anthropic}[api]
    pairs = _Pairs()
    try:
        found = [*_common(body), *_images(body), *check(body, pairs)]
    except (AttributeError, IndexError, KeyError, TypeError) as error:
        return [f"malformed request: {error!r}"]
    pairs.expect_all_answered()
    return found + pairs.problems


class _Pairs:
    """Follows calls and their results through a history."""

    def __init__(self):
        self.seen = set()
        self.open = []
        self.problems = []

    def call(self, id, name, arguments):
        if not _ID.fullmatch(id):
            self.problems.append(f"malformed call id {id!r}")
        if id in self.seen:
            self.problems.append(f"duplicate call id {id!r}")
        if not _NAME.fullmatch(name):
            self.problems.append(f"malformed tool name {name!r}")
        if not isinstance(arguments, dict):
            self.problems.append(f"the arguments of call {id!r} are not a JSON object")
        self.seen.add(id)
        self.open.append(id)

    def result(self, id):
        if id in self.open:
            self.open.remove(id)
        else:
            self.problems.append(f"result {id!r} has no call")

    def expect_all_answered(self):
        self.problems += [f"call {id!r} has no result" for id in self.open]
        self.open = []


def _parse(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return None


def _common(body):
    if not body.get("model"):
        yield "no model"
    if body.get("stream") is not True:
        yield "the scripted server only streams"
    if not (body.get("messages") or body.get("input")):
        yield "no messages"
    if body.get("tools") == []:
        yield "tools is an empty list"
    named = (tool for tool in body.get("tools", []) if tool != {"type": "web_search"})
    names = [tool.get("function", tool)["name"] for tool in named]
    yield from (f"malformed tool name {name!r}" for name in names if not _NAME.fullmatch(name))
    if len(set(names)) < len(names):
        yield "duplicate tool names"


def _images(body):
    """By the limits of the strictest provider."""
    images = list(images_in(body))
    if len(images) > 20 or sum(len(data) for _, data in images) > 20_000_000:
        yield "too many images, or too many bytes of them"
    for media_type, data in images:
        from PIL import Image  # Most tests send none.

        try:
            image = Image.open(BytesIO(b64decode(data, validate=True)), formats=["PNG", "JPEG"])
        except (OSError, ValueError):
            yield "an image is not a PNG or JPEG in base 64"
            continue
        if media_type != image.get_format_mimetype():
            yield f"an image is not of its media type {media_type}"
        if max(image.size) > 2000 or len(data) > 5_000_000:
            yield "an image is too large"


def _chat(body, pairs):
    for message in body["messages"]:
        role = message["role"]
        if role == "tool":
            pairs.result(message["tool_call_id"])
        else:
            pairs.expect_all_answered()
        if role not in ("system", "developer", "user", "assistant", "tool"):
            yield f"unknown role {role!r}"
        if role != "user" and any(images_in(message)):
            yield f"a {role} message has an image"
        if message.get("tool_calls") == []:
            yield "tool_calls is an empty list"
        if role == "assistant" and not (message.get("content") or message.get("tool_calls")):
            yield "an assistant message has neither content nor calls"
        if role != "assistant" and message.get("content") is None:
            yield f"a {role} message has no content"
        for call in message.get("tool_calls", []):
            function = call["function"]
            pairs.call(call["id"], function["name"], _parse(function["arguments"]))


def _responses(body, pairs):
    items = body["input"]
    for item, following in zip(items, [*items[1:], {}], strict=False):
        kind = item.get("type", "message")
        if kind == "function_call":
            pairs.call(item["call_id"], item["name"], _parse(item["arguments"]))
        elif kind == "function_call_output":
            pairs.result(item["call_id"])
        elif kind == "reasoning":
            if body.get("store") is False and not item.get("encrypted_content"):
                yield "a reasoning item is neither stored nor encrypted"
            leads_on = following.get("type") in ("reasoning", "function_call")
            if not leads_on and following.get("role") != "assistant":
                yield "a reasoning item lacks its following item"
        elif item["role"] != "assistant":
            pairs.expect_all_answered()


def _anthropic(body, pairs):
    messages = body["messages"]
    if not isinstance(body.get("max_tokens"), int):
        yield "no max_tokens"
    if messages and messages[0]["role"] != "user":
        yield "the first message is not from the user"
    yield from anthropic_violations(body)
    paused = messages and blocks_of(messages[-1])[-1]["type"].startswith(("server_", "web_search"))
    if messages and messages[-1]["role"] != "user" and not paused:
        yield "the last message is not from the user"
    system = blocks_of({"content": body.get("system", [])})
    blocks = [*system, *(block for message in messages for block in blocks_of(message))]
    if sum("cache_control" in block for block in [*body.get("tools", []), *blocks]) > 4:
        yield "more than four cache markers"
    if not body.get("tools") and any(block["type"] == "tool_use" for block in blocks):
        yield "the history has calls, and no tools are defined"
    if (thinking := body.get("thinking")) and thinking["type"] != "disabled":
        if body.get("temperature", 1) != 1:
            yield "a temperature is set together with thinking"
        if not 1024 <= thinking.get("budget_tokens", 1024) < body["max_tokens"]:
            yield "the thinking budget is under 1024 or not under max_tokens"
    for block in blocks:
        yield from _anthropic_block(block)
    for message in messages:
        yield from _anthropic_message(message, pairs)


def _anthropic_message(message, pairs):
    blocks = blocks_of(message)
    if message["role"] not in ("user", "assistant"):
        yield f"unknown role {message['role']!r}"
    if not blocks:
        yield "a message has no content"
    elif blocks[-1]["type"] in ("thinking", "redacted_thinking"):
        yield "a message ends with thinking"
    # Results come first, in the message right after their calls.
    results = [block for block in blocks if block["type"] == "tool_result"]
    if results != blocks[: len(results)]:
        yield "a result comes after other content"
    for block in results:
        pairs.result(block["tool_use_id"])
    pairs.expect_all_answered()
    for block in blocks:
        if block["type"] == "tool_use":
            pairs.call(block["id"], block["name"], block["input"])


def _anthropic_block(block):
    if block["type"] == "text" and not block["text"].strip():
        yield "a text block is empty"
    if block["type"] == "thinking" and not block.get("signature"):
        yield "a thinking block has no signature"
    if block["type"] in ("thinking", "redacted_thinking") and "cache_control" in block:
        yield "a thinking block has a cache marker"
    if block.get("is_error") and any(images_in(block)):
        yield "an error result has an image"
    if block.get("is_error") and not text_of(block.get("content")):
        yield "an error result is empty"

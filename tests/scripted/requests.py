"""What the server was sent, with views that read the same in every wire format."""

from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Effect:
    """One POST to an HTTP tool."""

    tool: str
    arguments: object
    key: str | None
    headers: Mapping = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class ModelRequest:
    api: str
    body: dict
    raw: bytes = field(repr=False)
    headers: Mapping = field(repr=False)
    # With the query, if there is one.
    path: str
    # The client's address and port, which name the connection.
    peer: tuple

    @property
    def instructions(self):
        return "".join(text for role, text in self._entries if role == "instructions")

    @property
    def tail(self):
        return "".join(text for role, text in self._entries if role == "tail")

    @property
    def messages(self):
        """(role, text) for user, assistant and tool. Calls alone make an assistant with ""."""
        return [entry for entry in self._entries if entry[0] not in ("instructions", "tail")]

    @property
    def results(self):
        return [text for role, text in self._entries if role == "tool"]

    @property
    def last_user_text(self):
        return next((text for role, text in reversed(self._entries) if role == "user"), "")

    @property
    def images(self):
        """The bytes of each image, in order."""
        return [b64decode(data) for _, data in images_in(self.body)]

    @property
    def tools(self):
        """The names of the tools that the model may call."""
        if self.body.get("tool_choice") in ("none", {"type": "none"}):
            return []
        own = (tool for tool in self.body.get("tools", []) if not _is_search(tool))
        return [tool.get("function", tool)["name"] for tool in own]

    @property
    def searches(self):
        """Whether the provider may search the web."""
        return "web_search_options" in self.body or any(map(_is_search, self.body.get("tools", [])))

    @cached_property
    def _entries(self):
        read = {"openai-chat": _chat, "openai-responses": _responses, "anthropic": _anthropic}
        return list(read[self.api](self.body))


def text_of(content):
    if isinstance(content, list):
        return "".join(block.get("text", "") for block in content)
    return content or ""


def images_in(value):
    """The media type and the base 64 of each image in a request body, or in a part of one."""
    if isinstance(value, list):
        for item in value:
            yield from images_in(item)
    elif not isinstance(value, dict):
        return
    elif value.get("type") == "image":
        yield value["source"]["media_type"], value["source"]["data"]
    elif value.get("type") in ("image_url", "input_image"):
        url = value["image_url"]["url"] if value["type"] == "image_url" else value["image_url"]
        media_type, _, data = url.removeprefix("data:").partition(";base64,")
        yield media_type, data
    else:
        for key in ("messages", "input", "content", "output"):
            if value.get("type") != "tool_use":
                yield from images_in(value.get(key))


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _is_search(tool):
    return tool.get("type", "").startswith("web_search")


def _chat(body):
    for index, message in enumerate(body["messages"]):
        role = message["role"]
        if role == "system":
            role = "tail" if index else "instructions"
        yield role, text_of(message.get("content"))


def _responses(body):
    yield "instructions", body.get("instructions", "")
    # One round of the assistant is several items here.
    said = None
    for item in body["input"]:
        if item.get("role") == "assistant" or item.get("type") == "function_call":
            said = (said or "") + text_of(item.get("content"))
        elif item.get("type") != "reasoning":
            if said is not None:
                yield "assistant", said
                said = None
            if item.get("type") == "function_call_output":
                yield "tool", text_of(item["output"])
            else:
                yield "user" if item["role"] == "user" else "tail", text_of(item["content"])
    if said is not None:
        yield "assistant", said


def _anthropic(body):
    yield "instructions", text_of(body.get("system"))
    for message in body["messages"]:
        if message["role"] == "assistant":
            yield "assistant", text_of(message["content"])
            continue
        role = "user"
        for block in blocks_of(message):
            if block["type"] == "tool_result":
                yield "tool", text_of(block.get("content"))
            else:
                yield role, block.get("text", "")
            if "cache_control" in block and message is body["messages"][-1]:
                role = "tail"

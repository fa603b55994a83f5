"""Anthropic Messages, with prompt caching and signed thinking."""

from typing import Any

from orjson import Fragment

from agents.providers import anthropic_search, images
from agents.providers.draft import Draft, Part, tokens, usage_of
from agents.providers.errors import Complaint
from agents.providers.history import Entry, Round, arrange
from agents.providers.quirks import Dialect, Quirk
from agents.providers.sse import Event
from agents.providers.types import (
    AnsweredCall,
    Endpoint,
    Prompt,
    SearchStep,
    Stop,
    Text,
    ToolSpec,
    UserItem,
)

Block = dict[str, Any]

BOUND_THINKING_BETA = "thinking-binding-controls-2026-08-01"
PAST_TOOL = "No longer available."

_CACHE = {"type": "ephemeral"}
# For models from before adaptive thinking. They refuse a budget under the first.
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_000}
_STOPS = {
    "max_tokens": Stop.LENGTH,
    "model_context_window_exceeded": Stop.LENGTH,
    "refusal": Stop.REFUSAL,
    "pause_turn": Stop.PAUSE,
}
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "input_json_delta": "partial_json",
}


def encode(endpoint: Endpoint, prompt: Prompt, dialect: Dialect) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": endpoint.model,
        "stream": True,
        "max_tokens": dialect.max_output_tokens,
        **_thinking(endpoint.reasoning_effort, dialect),
    }
    # The API takes a temperature only while the model does not think.
    thinks = "thinking" in body and body["thinking"]["type"] != "disabled"
    if endpoint.temperature is not None and not thinks:
        body["temperature"] = endpoint.temperature
    if prompt.output_schema is not None and endpoint.native_schema:
        schema = {"type": "json_schema", "schema": prompt.output_schema}
        body.setdefault("output_config", {})["format"] = schema
    entries, tail = _arrange(prompt, endpoint.identity, dialect.quirks & ~Quirk.STRICT_ROLES)
    if tools := prompt.tools or _past_tools(entries):
        eager = {"eager_input_streaming": True} if Quirk.EAGER_ARGUMENTS in dialect.quirks else {}
        body["tools"] = [
            {
                "name": tool.name,
                "description": tool.description,
                "input_schema": {"type": "object", **tool.parameters},
                **eager,
            }
            for tool in tools
        ]
        body["tools"][-1]["cache_control"] = _CACHE
        if not (prompt.tools or prompt.web_search):
            body["tool_choice"] = {"type": "none"}
    if prompt.web_search:
        body["tools"] = [anthropic_search.TOOL, *body.get("tools", ())]
    if prompt.instructions.strip():
        body["system"] = [{"type": "text", "text": prompt.instructions, "cache_control": _CACHE}]
    body["messages"] = _messages(entries, tail)
    return body


def _arrange(prompt: Prompt, identity: str, quirks: Quirk) -> tuple[list[Entry], str]:
    under_way = False
    if prompt.web_search:
        prompt, under_way = anthropic_search.pair_up(prompt, identity, quirks)
    entries, tail = arrange(prompt, identity, quirks)
    if not under_way:
        return entries, tail
    # Any word in the user's role would end the assistant's turn, and its search with it.
    return entries if isinstance(entries[-1], list) else entries[:-1], ""


def _thinking(effort: str | None, dialect: Dialect) -> dict[str, Any]:
    if effort == "none" and Quirk.ALWAYS_THINKS in dialect.quirks:
        effort = "low"
    if effort == "none" or Quirk.NO_THINKING in dialect.quirks:
        return {"thinking": {"type": "disabled"}}
    if Quirk.THINKING_BUDGET in dialect.quirks:
        limit, least = dialect.max_output_tokens or 0, _BUDGETS["minimal"]
        if not effort or limit <= least:
            return {}
        budget = max(least, min(_BUDGETS.get(effort, limit), limit * 3 // 4))
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    thinking: dict[str, Any] = {"type": "adaptive", "display": "summarized"}
    settings: dict[str, Any] = {}
    if effort:
        config = {"effort": "low" if effort == "minimal" else effort}
        settings = {"thinking": thinking, "output_config": config}
    if Quirk.BOUND_THINKING in dialect.quirks:
        # Newer models sign all that came before a block, which a tail or a summary changes.
        # The server then drops the blocks that no longer fit, and keeps the rest.
        binding = {"prefix_mismatch_behavior": "drop_block"}
        settings["thinking"] = {**thinking, "block_binding": binding}
    return settings


def _past_tools(entries: list[Entry]) -> list[ToolSpec]:
    """A history with calls must come with tools, even when none may be called."""
    parts = (part for entry in entries if isinstance(entry, list) for part in entry)
    names = dict.fromkeys(part.name for part in parts if isinstance(part, AnsweredCall))
    return [ToolSpec(name, PAST_TOOL, {}) for name in names]


def _messages(entries: list[Entry], tail: str) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []

    def add(role: str, blocks: list[Block]) -> None:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})

    for entry in entries:
        if isinstance(entry, UserItem):
            add("user", images.anthropic_blocks(entry.text, entry.images))
        else:
            said, results = _round(entry)
            add("assistant", said)
            add("user", results)
    # A marker finds a cache entry at most 20 blocks back, so the end of the request before this
    # one is marked too. With the tools and the instructions, that makes the four allowed.
    for message in messages[-1:-4:-2]:
        message["content"][-1]["cache_control"] = _CACHE
    if tail:
        add("user", [{"type": "text", "text": tail}])
    return messages


def _round(parts: Round) -> tuple[list[Block], list[Block]]:
    said: list[Block] = []
    results: list[Block] = []
    for part in parts:
        if isinstance(part, AnsweredCall):
            arguments = Fragment(part.arguments.encode(errors="replace"))
            said.append({"type": "tool_use", "id": part.id, "name": part.name, "input": arguments})
            content = images.for_anthropic(part.result, part.images)
            results.append({"type": "tool_result", "tool_use_id": part.id, "content": content})
            if part.is_error:
                results[-1]["is_error"] = True
        elif isinstance(part, Text):
            said.append(anthropic_search.text_block(part))
        elif isinstance(part, SearchStep):
            said.append({**(part.opaque or {})})
        elif part.opaque and "data" in part.opaque:
            said.append({"type": "redacted_thinking", **part.opaque})
        elif part.opaque:
            said.append({"type": "thinking", "thinking": part.text, **part.opaque})
    return said, results


class Decoder(Draft):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[object, Part | None] = {}
        # The arguments that a call started with, which count only if no delta follows.
        self._first_input: dict[object, object] = {}
        self._counts: dict[str, int] = {}
        self._searches = anthropic_search.Searches(self)

    def read(self, event: Event) -> None:
        index = event.get("index")
        match event.get("type"):
            case "content_block_delta":
                if part := self._blocks[index]:
                    self._read_delta(part, event["delta"])
            case "content_block_start":
                self._blocks[index] = self._open_block(event["content_block"])
                self._first_input[index] = event["content_block"].get("input")
            case "content_block_stop":
                if (part := self._blocks.get(index)) and not part.pieces:
                    self.add(part, self._first_input[index])
                if part and part.kind == "step":
                    self._searches.close(part)
            case "message_start":
                self._count((event.get("message") or {}).get("usage"))
            case "message_delta":
                self._finish(event.get("delta") or {}, event.get("usage"))
            case "message_stop":
                self.close()

    def _open_block(self, block: Block) -> Part | None:
        match block.get("type"):
            case "text":
                part = self.open("text")
                if self.searched:
                    self._searches.set_apart(part)
                self.add(part, block.get("text"))
                for citation in block.get("citations") or ():
                    self._searches.cite(part, citation)
            case "thinking":
                part = self.open("reasoning")
                self.add(part, block.get("thinking"))
                _sign(part, block.get("signature"))
            case "redacted_thinking":
                part = self.open("reasoning")
                part.opaque = {"data": block["data"]}
            case "tool_use":
                part = self.open("call")
                self.identify(part, block.get("id"), block.get("name"))
            case anthropic_search.USE | anthropic_search.RESULT:
                part = self._searches.open(block)
            case _:
                return None
        return part

    def _read_delta(self, part: Part, delta: Event) -> None:
        if field := _DELTA_FIELDS.get(delta["type"]):
            self.add(part, delta.get(field))
        elif delta["type"] == "signature_delta":
            _sign(part, delta.get("signature"))
        elif delta["type"] == "citations_delta":
            self._searches.cite(part, delta["citation"])

    def _finish(self, delta: Event, usage: Event | None) -> None:
        if reason := delta.get("stop_reason"):
            self.stop = _STOPS.get(reason, Stop.DONE)
        if self.stop is Stop.REFUSAL and (details := delta.get("stop_details")):
            category = details.get("category")
            by_category = f"The provider refused under its {category} policy." if category else ""
            self.add(self.open("refusal"), details.get("explanation") or by_category)
        self._count(usage)
        # This format's input_tokens leaves out what was read from the cache or written to it.
        fresh, cached, written = (
            self._counts.get(f"{kind}input_tokens", 0)
            for kind in ("", "cache_read_", "cache_creation_")
        )
        output = (usage or {}).get("output_tokens")
        self.usage = usage_of(fresh + cached + written, output, cached, written) or self.usage
        if reason == "schema_enforcement_failed":  # Billed, but neither text nor calls may be used.
            raise Complaint(f"the answer ended with {reason}")

    def _count(self, usage: Event | None) -> None:
        """Counts are cumulative, and a later event may repeat, raise or leave out any."""
        for name, value in (usage or {}).items():
            if count := tokens(value):
                self._counts[name] = count
            elif name == "server_tool_use" and (used := (value or {}).get("web_search_requests")):
                self.search_log.billed = tokens(used) or 0


def _sign(part: Part, signature: str | None) -> None:
    if signature:
        part.opaque = {"signature": (part.opaque or {}).get("signature", "") + signature}

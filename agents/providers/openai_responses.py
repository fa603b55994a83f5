"""OpenAI Responses. Nothing is stored with the provider, so reasoning travels encrypted."""

from typing import Any

from agents.providers import images, openai_search
from agents.providers.draft import Draft, Kind, Part, usage_of
from agents.providers.errors import Complaint
from agents.providers.history import Round, arrange
from agents.providers.quirks import Dialect, Quirk
from agents.providers.sse import Event
from agents.providers.types import AnsweredCall, Endpoint, Prompt, Stop, Text, UserItem

_LEAST_OUTPUT_TOKENS = 16

_DELTAS: dict[str, Kind] = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "refusal",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "call",
}
_ITEMS: dict[str, Kind] = {"message": "text", "reasoning": "reasoning", "function_call": "call"}
_ENDS = ("response.completed", "response.incomplete", "response.failed", "response.done")


def encode(endpoint: Endpoint, prompt: Prompt, dialect: Dialect) -> dict[str, Any]:
    body: dict[str, Any] = {"model": endpoint.model, "stream": True, "store": False}
    if Quirk.NO_ENCRYPTED_REASONING not in dialect.quirks:
        body["include"] = ["reasoning.encrypted_content"]
    if endpoint.temperature is not None:
        body["temperature"] = endpoint.temperature
    if effort := endpoint.reasoning_effort:
        body["reasoning"] = {"effort": effort}
        if effort != "none" and Quirk.NO_REASONING_SUMMARY not in dialect.quirks:
            body["reasoning"]["summary"] = "auto"
    if dialect.max_output_tokens:
        body["max_output_tokens"] = max(dialect.max_output_tokens, _LEAST_OUTPUT_TOKENS)
    if prompt.output_schema is not None and endpoint.native_schema:
        schema = {"name": "output", "schema": prompt.output_schema, "strict": True}
        body["text"] = {"format": {"type": "json_schema", **schema}}
    if prompt.instructions.strip():
        body["instructions"] = prompt.instructions
    if prompt.tools:
        body["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                # This API's default would make every optional argument required.
                "strict": False,
            }
            for tool in prompt.tools
        ]
    if prompt.web_search:
        body.setdefault("tools", []).append(openai_search.TOOL)
        body.setdefault("include", []).append(openai_search.SOURCES)
    body["input"] = _input(endpoint, prompt, dialect.quirks)
    return body


def _input(endpoint: Endpoint, prompt: Prompt, quirks: Quirk) -> list[dict[str, Any]]:
    entries, tail = arrange(prompt, endpoint.identity, quirks)
    items: list[dict[str, Any]] = []
    for entry in entries:
        if isinstance(entry, UserItem):
            content = images.for_responses(entry.text, entry.images)
            items.append({"type": "message", "role": "user", "content": content})
        else:
            items += _round(entry)
    if tail:
        # From GPT-5.6 on, what is cached ends with the last user message or result. In the user's
        # role, the tail would be part of every entry, and no entry would ever be read.
        items.append({"type": "message", "role": "developer", "content": tail})
    return items


def _round(parts: Round) -> list[dict[str, Any]]:
    items: list[dict[str, Any]] = []
    results: list[dict[str, Any]] = []
    for part in parts:
        if isinstance(part, AnsweredCall):
            id, name, arguments = part.id, part.name, part.arguments
            items.append(
                {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}
            )
            output = images.for_responses(part.result, part.images)
            results.append({"type": "function_call_output", "call_id": id, "output": output})
        elif isinstance(part, Text):
            message = {"type": "message", "role": "assistant", "content": part.text}
            items.append(message | part.opaque if part.opaque else message)
        elif part.opaque:
            items.append({"type": "reasoning", **part.opaque})
    return items + results


class Decoder(Draft):
    def __init__(self) -> None:
        super().__init__()
        self._known: dict[tuple[Kind, object], Part] = {}
        self._latest: dict[Kind, Part] = {}

    def read(self, event: Event) -> None:
        name = event.get("type", "")
        if kind := _DELTAS.get(name):
            self.add(self._part(kind, event, {}), event.get("delta"))
        elif name in ("response.output_item.added", "response.output_item.done"):
            self._read_item(event["item"], event, whole=name.endswith("done"))
        elif name == "response.reasoning_summary_part.added" and event.get("summary_index"):
            self.add(self._part("reasoning", event, {}), "\n\n")
        elif name == "response.function_call_arguments.done":
            self._set_arguments(self._part("call", event, {}), event.get("arguments"))
        elif name == "response.output_text.annotation.added":
            openai_search.read_annotations(self, [event.get("annotation") or {}])
        elif name in _ENDS:
            self._finish(name, event.get("response") or {})

    def _part(self, kind: Kind, event: Event, item: Event, *, new: bool = False) -> Part:
        """Servers name an item by its place, by its id or by its call's id, and seldom by all."""
        names = (
            event.get("output_index"),
            event.get("item_id"),
            item.get("id"),
            item.get("call_id"),
        )
        keys = [(kind, name) for name in names if name is not None and name != ""]
        part = None
        if not new:
            part = next((self._known[key] for key in keys if key in self._known), None)
            if part is None and not (item and keys):
                part = self._latest.get(kind)
        if part is None:
            part = self._latest[kind] = self.open(kind)
            self._known |= dict.fromkeys(keys, part)
        return part

    def _read_item(self, item: Event, event: Event, *, whole: bool) -> None:
        if item.get("type") == "web_search_call":
            openai_search.read_call(self, item, whole=whole)
        if not (kind := _ITEMS.get(item.get("type", ""))):
            return
        part = self._part(kind, event, item, new=not whole)
        if kind == "call":
            self.identify(part, item.get("call_id"), item.get("name"))
            self._set_arguments(part, item.get("arguments"))
        elif whole:
            self._read_content(part, item)

    def _set_arguments(self, call: Part, arguments: object) -> None:
        """Whole arguments overrule the deltas, which not every server sends."""
        if arguments and arguments != "".join(call.pieces):
            call.pieces.clear()
            self.add(call, arguments)

    def _read_content(self, part: Part, item: Event) -> None:
        blocks = item.get("summary") or item.get("content") or []
        if not part.pieces:
            separator = "\n\n" if part.kind == "reasoning" else ""
            self.add(part, separator.join(block.get("text") or "" for block in blocks))
        if "refusal" not in self._latest:
            for refusal in filter(None, (block.get("refusal") for block in blocks)):
                self.add(self._part("refusal", {}, {}), refusal)
        for block in blocks:
            openai_search.read_annotations(self, block.get("annotations"))
        part.opaque = _to_send_back(item) or part.opaque

    def _fill_in(self, output: list[Event]) -> None:
        """The last event repeats the whole output, which is all that some servers send of it."""
        if not (self.parts or self.searched):
            for index, item in enumerate(output):
                self._read_item(item, {"output_index": index}, whole=True)
        calls = (part for part in self.parts if part.kind == "call")
        items = (item for item in output if item.get("type") == "function_call")
        for call, item in zip(calls, items, strict=False):
            if not call.pieces and call.name == item.get("name"):
                self._set_arguments(call, item.get("arguments"))

    def _finish(self, name: str, response: Event) -> None:
        if name == "response.failed" or response.get("error") or response.get("status") == "failed":
            raise Complaint(response.get("error") or "the response failed")
        self._fill_in(response.get("output") or [])
        if name == "response.incomplete" or response.get("status") == "incomplete":
            reason = (response.get("incomplete_details") or {}).get("reason")
            self.stop = Stop.REFUSAL if reason == "content_filter" else Stop.LENGTH
        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        self.usage = usage_of(
            usage.get("input_tokens"),
            usage.get("output_tokens"),
            details.get("cached_tokens"),
            details.get("cache_write_tokens"),
        )
        self.close()


def _to_send_back(item: Event) -> dict[str, Any] | None:
    if item.get("encrypted_content"):
        kept = {name: item[name] for name in ("id", "encrypted_content") if item.get(name)}
        return {**kept, "summary": item.get("summary") or []}
    return {"phase": item["phase"]} if item.get("phase") else None

"""OpenAI Chat Completions, as OpenAI and the many servers that copy it speak it."""

from hashlib import blake2s
from itertools import pairwise
from typing import Any

from agents.providers import images, openai_search
from agents.providers.draft import Draft, Kind, Part, tokens, usage_of
from agents.providers.errors import Complaint
from agents.providers.history import Round, arrange
from agents.providers.quirks import Dialect, Quirk
from agents.providers.sse import Event, parse_json
from agents.providers.types import AnsweredCall, Endpoint, Prompt, Stop, Text, UserItem

# Gemini's documented stand-in, for calls that another model made.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}

_CACHE = {"type": "ephemeral"}

_STOPS = {
    "length": Stop.LENGTH,
    "max_tokens": Stop.LENGTH,
    "model_length": Stop.LENGTH,
    "content_filter": Stop.REFUSAL,
    "refusal": Stop.REFUSAL,
    "safety": Stop.REFUSAL,
}
_BROKEN_STOPS = {"error", "abort", "insufficient_system_resource", "function_call_filter"}


def encode(endpoint: Endpoint, prompt: Prompt, dialect: Dialect) -> dict[str, Any]:
    body: dict[str, Any] = {"model": endpoint.model, "stream": True}
    if Quirk.NO_STREAM_OPTIONS not in dialect.quirks:
        body["stream_options"] = {"include_usage": True}
    if endpoint.temperature is not None:
        body["temperature"] = endpoint.temperature
    if endpoint.reasoning_effort:
        body["reasoning_effort"] = endpoint.reasoning_effort
    if dialect.max_output_tokens:
        newer = Quirk.MAX_COMPLETION_TOKENS in dialect.quirks
        body["max_completion_tokens" if newer else "max_tokens"] = dialect.max_output_tokens
    if prompt.output_schema is not None and endpoint.native_schema:
        schema = {"name": "output", "schema": prompt.output_schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if prompt.tools:
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in prompt.tools
        )
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    if prompt.web_search:
        body["web_search_options"] = {}
    body["messages"] = _messages(endpoint, prompt, dialect.quirks)
    return body


def _messages(endpoint: Endpoint, prompt: Prompt, quirks: Quirk) -> list[dict[str, Any]]:
    entries, tail = arrange(prompt, endpoint.identity, quirks, text_results=True)
    replay_reasoning = endpoint.replay_reasoning or Quirk.REPLAY_REASONING in quirks
    messages: list[dict[str, Any]] = []
    if prompt.instructions.strip():
        messages.append({"role": "system", "content": prompt.instructions})
    for entry in entries:
        if isinstance(entry, UserItem):
            messages.append({"role": "user", "content": images.for_chat(entry.text, entry.images)})
        else:
            messages += _round(entry, replay_reasoning)
    if marked := Quirk.CACHE_MARKERS in quirks:
        _mark_for_cache(messages)
    if tail:
        # OpenRouter moves a late system message to the top for some Claude models.
        messages.append({"role": "user" if marked else "system", "content": tail})
    if Quirk.SHORT_CALL_IDS in quirks:
        _shorten_ids(messages)
    if Quirk.SIGN_EVERY_ROUND in quirks:
        for message in messages:
            for first in message.get("tool_calls", ())[:1]:
                first.setdefault("extra_content", _NO_SIGNATURE)
    return messages


def _round(parts: Round, replay_reasoning: bool) -> list[dict[str, Any]]:
    message: dict[str, Any] = {"role": "assistant", "content": None}
    messages = [message]
    reasoning = ""
    for part in parts:
        if isinstance(part, AnsweredCall):
            function = {"name": part.name, "arguments": part.arguments}
            call = {"id": part.id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call | part.opaque if part.opaque else call)
            messages.append({"role": "tool", "tool_call_id": part.id, "content": part.result})
        elif isinstance(part, Text):
            said = message["content"]
            message["content"] = f"{said}\n\n{part.text}" if said else part.text
        else:
            reasoning += part.text
            message |= part.opaque or {}
    if replay_reasoning:
        # Servers that want it want it on every round, even if it is empty.
        message["reasoning_content"] = reasoning
    return messages


def _mark_for_cache(messages: list[dict[str, Any]]) -> None:
    """Claude caches only up to a marker. These end the opening, and the last two requests."""
    ends = [before for before, after in pairwise(messages) if after["role"] == "assistant"]
    for message in (messages[0], *ends[-1:], messages[-1]):
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        if message["content"]:
            message["content"][-1]["cache_control"] = _CACHE


def _shorten_ids(messages: list[dict[str, Any]]) -> None:
    """Mistral's models take only ids of nine letters and digits."""

    def short(id: str) -> str:
        return blake2s(id.encode()).hexdigest()[:9]

    for message in messages:
        for call in message.get("tool_calls", ()):
            call["id"] = short(call["id"])
        if "tool_call_id" in message:
            message["tool_call_id"] = short(message["tool_call_id"])


class Decoder(Draft):
    def __init__(self) -> None:
        super().__init__()
        # A message has one text, one reasoning and one refusal, however they interleave.
        self._single: dict[Kind, Part] = {}
        self._by_index: dict[int, Part] = {}
        self._by_id: dict[str, Part] = {}
        self._last_call: Part | None = None

    def read(self, event: Event) -> None:
        if usage := event.get("usage"):
            self._read_usage(usage)
        if not (choices := event.get("choices")):
            return
        choice = choices[0]
        if choice.get("error"):
            raise Complaint(choice)
        if delta := choice.get("delta"):
            self._read_delta(delta)
        if reason := choice.get("finish_reason"):
            # Groq gives an ordinary reason for an answer that it broke off, and the cause here.
            if cause := (event.get("x_groq") or {}).get("error"):
                raise Complaint(cause)
            self._finish(reason, choice)

    def _read_delta(self, delta: Event) -> None:
        # Some servers send the same text under both names.
        if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
            self._write("reasoning", reasoning)
        for detail in delta.get("reasoning_details") or ():
            self._keep_detail(detail)
        if content := delta.get("content"):
            self._write("text", content)
        if annotations := delta.get("annotations"):
            openai_search.read_annotations(self, annotations)
        if refusal := delta.get("refusal"):
            self._write("refusal", refusal)
        for call in delta.get("tool_calls") or ():
            self._read_call(call)

    def _part(self, kind: Kind) -> Part:
        if kind not in self._single:
            self._single[kind] = self.open(kind)
            # A signature may arrive last, but reasoning comes before what it led to.
            self.parts.sort(key=lambda part: part.kind != "reasoning")
        return self._single[kind]

    def _write(self, kind: Kind, content: object) -> None:
        if not isinstance(content, list):
            self.add(self._part(kind), content)
            return
        # Mistral sends lists of typed blocks.
        for block in content:
            if block.get("type") == "thinking":
                self._write("reasoning", block.get("thinking"))
            else:
                self.add(self._part(kind), block.get("text"))

    def _keep_detail(self, detail: Event) -> None:
        """OpenRouter streams signed reasoning in fragments and wants the blocks back whole."""
        part = self._part("reasoning")
        part.opaque = part.opaque or {"reasoning_details": []}
        blocks = part.opaque["reasoning_details"]
        last = blocks[-1] if blocks else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail["type"])
        same = (last.get("type"), last.get("index")) == (detail["type"], detail.get("index"))
        if field and same and not last.get("signature"):
            text = (last.get(field) or "") + (detail.get(field) or "")
            last |= {name: value for name, value in detail.items() if value} | {field: text}
        else:
            blocks.append(detail)

    def _read_call(self, delta: Event) -> None:
        function = delta.get("function") or {}
        index, id, name = delta.get("index"), str(delta.get("id") or ""), function.get("name")
        arguments = function.get("arguments")
        if index is None:
            call = self._by_id.get(id, self._last_call)
        else:
            call = self._by_index.get(index, None if id or name else self._last_call)
        if call is None or _starts_another(call, index, id, name, arguments):
            call = self.open("call")
        elif name and call.name and name != call.name and not call.pieces:
            call.name += name
        self.identify(call, id, name)
        self.add(call, arguments)
        if extra := delta.get("extra_content"):
            call.opaque = {"extra_content": extra}
        self._last_call = call
        if index is not None:
            self._by_index[index] = call
        if id:
            self._by_id[id] = call

    def _finish(self, reason: str, choice: Event) -> None:
        # Gemini adds a detail, as in "content_filter: RECITATION".
        name, _, detail = reason.partition(":")
        if name.lower() in _BROKEN_STOPS:
            raise Complaint(f"the answer ended with {reason}")
        if self.stop in (None, Stop.DONE):
            self.stop = _STOPS.get(name.lower(), Stop.DONE)
        if self.stop is Stop.REFUSAL and "refusal" not in self._single:
            results = choice.get("content_filter_results") or {}
            causes = [cause for cause, result in results.items() if result.get("filtered")]
            if cause := ", ".join(causes) or detail.strip():
                self._write(
                    "refusal", f"The provider's content filter stopped the answer: {cause}."
                )

    def _read_usage(self, usage: Event) -> None:
        details = usage.get("prompt_tokens_details") or {}
        prompt, output = tokens(usage.get("prompt_tokens")), tokens(usage.get("completion_tokens"))
        # Gemini and xAI count reasoning in the total only, and bill it as output.
        if prompt and (total := tokens(usage.get("total_tokens"))):
            output = max(output or 0, total - prompt)
        cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
        written = details.get("cache_write_tokens")
        self.usage = usage_of(prompt, output, cached, written) or self.usage


def _starts_another(call: Part, index: object, id: str, name: object, arguments: object) -> bool:
    """Servers leave out the index or the id, repeat them, or give every call the same."""
    if id and call.id and id != call.id:
        # A few make up an id for each delta of one call.
        return bool(name) or index is None or _is_whole(call)
    if not (name and call.name):
        return False
    if name != call.name:
        return index is None or bool(call.pieces)
    return bool(arguments) and not call.id and _is_whole(call)


def _is_whole(call: Part) -> bool:
    if not call.pieces or not call.pieces[-1].rstrip().endswith("}"):
        return False
    try:
        parse_json("".join(call.pieces).encode(errors="replace"))
    except ValueError:
        return False
    return True

"""Replies and errors as OpenAI's clients read them."""

from collections.abc import Iterator
from typing import Any

from agents.completions.models import Exchange
from agents.completions.replying import Reply
from agents.models import Agent
from signoff.text import dump_json

DONE = "data: [DONE]\n\n"

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# Our names for what the client sent under another.
_PARAMETERS = {
    "agent": "model",
    "text": "messages",
    "context": "messages",
    "result": "messages",
    "output_schema": "response_format",
}


def show_agent(agent: Agent) -> dict[str, Any]:
    created = (agent.id.int >> 80) // 1000  # An id begins with its time.
    return {"id": agent.name, "object": "model", "created": created, "owned_by": agent.team.name}


def show_error(status: int, code: str, message: str, field: str | None = None) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    if field in _PARAMETERS:
        message, field = message.replace(field, _PARAMETERS[field], 1), _PARAMETERS[field]
    return {"error": {"message": message, "type": kind, "param": field, "code": code}}


def show_completion(exchange: Exchange, reply: Reply) -> dict[str, Any]:
    choice = _choice(message=reply["message"], finish_reason=reply["finish_reason"])
    ending = {"usage": reply["usage"], "signoff": reply["signoff"]}
    return _envelope(exchange, "chat.completion") | {"choices": [choice]} | ending


def chunk(exchange: Exchange, **delta: Any) -> str:
    return _chunk(exchange, choices=[_choice(delta=delta, finish_reason=None)])


def last_chunks(exchange: Exchange, reply: Reply, sent: int, *, usage: bool) -> Iterator[str]:
    """``sent`` characters of the content have been streamed."""
    if error := reply.get("error"):
        yield as_event(show_error(502, **error))
        return
    message = reply["message"]
    if rest := (message["content"] or "")[sent:]:
        yield chunk(exchange, content=rest)
    if message["refusal"]:
        yield chunk(exchange, refusal=message["refusal"])
    for index, call in enumerate(message.get("tool_calls", ())):
        yield chunk(exchange, tool_calls=[{"index": index, **call}])
    end = _choice(delta={}, finish_reason=reply["finish_reason"])
    yield _chunk(exchange, choices=[end], signoff=reply["signoff"])
    if usage:
        yield _chunk(exchange, choices=[], usage=reply["usage"])
    yield DONE


def as_event(data: dict[str, Any]) -> str:
    return f"data: {dump_json(data)}\n\n"


def _chunk(exchange: Exchange, **fields: Any) -> str:
    return as_event(_envelope(exchange, "chat.completion.chunk") | fields)


def _choice(**fields: Any) -> dict[str, Any]:
    return {"index": 0, **fields, "logprobs": None}


def _envelope(exchange: Exchange, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{exchange.id}",
        "object": kind,
        "created": int(exchange.created_at.timestamp()),
        "model": exchange.session.agent.name,
    }

"""Where a server departs from its wire format, as learned from what it refuses."""

import re
from dataclasses import dataclass, replace
from enum import Flag, auto

from agents.providers.address import host_of
from agents.providers.errors import Complaint
from agents.providers.types import Api, Endpoint


class Quirk(Flag):
    STRICT_ROLES = auto()
    MAX_COMPLETION_TOKENS = auto()
    NO_STREAM_OPTIONS = auto()
    SHORT_CALL_IDS = auto()
    SIGN_EVERY_ROUND = auto()
    NO_REASONING_SUMMARY = auto()
    NO_ENCRYPTED_REASONING = auto()
    THINKING_BUDGET = auto()
    BOUND_THINKING = auto()
    DROP_SIGNED = auto()
    NO_THINKING = auto()
    SCHEMA_IN_WORDS = auto()
    NO_TEMPERATURE = auto()
    ALWAYS_THINKS = auto()
    REPLAY_REASONING = auto()
    NEVER_SIGNED = auto()
    LOOSE_SCHEMAS = auto()
    CACHE_MARKERS = auto()
    EAGER_ARGUMENTS = auto()


# These are about one prompt and say nothing of the next.
_PASSING = Quirk.DROP_SIGNED | Quirk.NO_THINKING | Quirk.SCHEMA_IN_WORDS

_CHAT, _RESPONSES, _ANTHROPIC = {Api.OPENAI_CHAT}, {Api.OPENAI_RESPONSES}, {Api.ANTHROPIC}
_ANY = _CHAT | _RESPONSES | _ANTHROPIC

# The first sign that matches, of a quirk that is not yet in use, decides.
_SIGNS = (
    (
        Quirk.STRICT_ROLES,
        _CHAT | _RESPONSES,
        r"roles must alternate|system message must be (at the beginning|the first)"
        r"|unexpected (message )?role|expected last role|successive user"
        r"|only user,? (and )?assistant|last message must be",
    ),
    (Quirk.MAX_COMPLETION_TOKENS, _CHAT, r"use .?max_completion_tokens"),
    (Quirk.NO_STREAM_OPTIONS, _CHAT, r"stream_options"),
    (Quirk.SHORT_CALL_IDS, _CHAT, r"tool call id.{0,80}length (of )?9"),
    (Quirk.SIGN_EVERY_ROUND, _CHAT, r"missing a .?thought_signature"),
    (Quirk.REPLAY_REASONING, _CHAT, r"reasoning_content.{0,60}(passed back|is missing)"),
    # Claude behind a gateway, which has no word for what ``BOUND_THINKING`` asks.
    (Quirk.NEVER_SIGNED, _CHAT, r"bound to a different conversation"),
    (
        Quirk.NO_TEMPERATURE,
        _ANY,
        r"temperature.? (is deprecated|is not supported|does not support|may only be set to 1)",
    ),
    (Quirk.LOOSE_SCHEMAS, _ANY, r"schema for function|input_schema|function_?declarations"),
    (Quirk.NO_REASONING_SUMMARY, _RESPONSES, r"reasoning[. ]summar"),
    (Quirk.NO_ENCRYPTED_REASONING, _RESPONSES, r"encrypted content is not supported"),
    (Quirk.ALWAYS_THINKS, _ANTHROPIC, r"thinking\.type\.disabled|between_tools"),
    (Quirk.THINKING_BUDGET, _ANTHROPIC, r"adaptive.{0,40}not |not support.{0,20}(effort|adaptive)"),
    (Quirk.BOUND_THINKING, _ANTHROPIC, r"prefix_mismatch_behavior"),
    (Quirk.NO_THINKING, _ANTHROPIC, r"expected .?thinking.? or .?redacted_thinking"),
    (
        Quirk.DROP_SIGNED,
        _ANY,
        r"thinking.{0,80}(signature|cannot be modified)|(signature|data).{0,30}thinking"
        r"|thought.signature|encrypted.content|of type .reasoning.|item with id .rs_"
        r"|without a corresponding .?web_search|web_search_tool_result|encrypted_index",
    ),
    (
        Quirk.SCHEMA_IN_WORDS,
        _ANY,
        r"response_format|text\.format|output_config\.format|output.format|json_schema"
        r"|schema_enforcement_failed",
    ),
)

_BY_HOST = {
    "api.openai.com": Quirk.MAX_COMPLETION_TOKENS,
    # Otherwise it holds each argument back until that is whole, and a long file looks like a stall.
    "api.anthropic.com": Quirk.EAGER_ARGUMENTS,
    # Gemini does not refuse a late system message. It moves it, and with it the cached prefix.
    "generativelanguage.googleapis.com": Quirk.STRICT_ROLES,
}

_ANTHROPIC_OUTPUT_TOKENS = 32_000
# With less room than this for the answer, it is better to compact.
_LEAST_OUTPUT_TOKENS = 1024

# By identity and effort: what a model takes while it reasons is not what it takes otherwise.
_learned: dict[tuple[str, str | None], Quirk] = {}


@dataclass(frozen=True, slots=True)
class Dialect:
    """How to word one request."""

    quirks: Quirk
    max_output_tokens: int | None


def dialect_of(endpoint: Endpoint) -> Dialect:
    host = host_of(endpoint.base_url)
    quirks = _BY_HOST.get(host, Quirk(0))
    quirks |= _learned.get((endpoint.identity, endpoint.reasoning_effort), Quirk(0))
    if host.endswith("openrouter.ai") and "anthropic/" in endpoint.model:
        quirks |= Quirk.CACHE_MARKERS
    if endpoint.strict_roles:
        quirks |= Quirk.STRICT_ROLES
    limit = endpoint.max_output_tokens
    if limit is None and endpoint.api is Api.ANTHROPIC:
        limit = min(_ANTHROPIC_OUTPUT_TOKENS, endpoint.context_window // 4)
    return Dialect(quirks, limit)


def adapt(endpoint: Endpoint, dialect: Dialect, complaint: Complaint) -> Dialect | None:
    """Another wording, if the complaint points to one."""
    if limit := _lower_limit(dialect.max_output_tokens, complaint):
        return replace(dialect, max_output_tokens=limit)
    for quirk, apis, sign in _SIGNS:
        if endpoint.api in apis and quirk not in dialect.quirks and re.search(sign, complaint.text):
            return replace(dialect, quirks=dialect.quirks | quirk)
    return None


def remember(endpoint: Endpoint, dialect: Dialect) -> None:
    """Call it only once the wording has worked, so that a misread complaint teaches nothing."""
    lasting = dialect.quirks & ~_PASSING
    if endpoint.strict_roles:
        # That is one team's setting, and other teams may share the identity.
        lasting &= ~Quirk.STRICT_ROLES
    _learned[endpoint.identity, endpoint.reasoning_effort] = lasting


def _lower_limit(limit: int | None, complaint: Complaint) -> int | None:
    if limit is None:
        return None
    if most := complaint.number(r"> (#), which is the maximum|at most (#) completion tokens"):
        return most if most < limit else None
    if not (window := complaint.context_window):
        return None
    if "prompt contains at least" in complaint.text:
        # vLLM stops counting at the first token too many, so the room is not known.
        room = limit // 4
    elif used := complaint.number(r"context limit: (#) \+|request has (#) input tokens"):
        room = window - used
    elif total := complaint.number(r"requested (?:about |a total of )?(#) tokens"):
        room = window - (total - limit)
    else:
        return None
    return room if _LEAST_OUTPUT_TOKENS <= room < limit else None

"""What a server says when it will not answer, and what that means for the caller."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from agents.providers.draft import tokens
from agents.providers.sse import parse_json
from agents.providers.types import Endpoint, Failure, ModelError
from signoff.network.outbound import seconds_to_wait
from signoff.text import clean_text, dump_json, shorten

_QUOTED_CHARACTERS = 600

# An error inside a stream has no HTTP status of its own.
_STATUS_OF_CODE = {
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "timeout_error": 504,
    "invalid_request_error": 400,
    "data_residency_mismatch": 400,
}
_POLICY_CODES = {
    "content_filter",
    "content_policy_violation",
    "bio_policy",
    "cyber_policy",
    "misalignment_policy_violation",
}
_OVERFLOW_CODES = {
    "context_length_exceeded",
    "exceed_context_size_error",
    "invalid_request_prompt_too_long",
}
_OVERFLOW = (
    r"prompt is too long|input is too long|maximum context length|maximum prompt length"
    r"|exceeds the maximum number of tokens allowed|longer than the model's context length"
    r"|input tokens exceed the configured limit|exceeds? (the )?(available )?context"
    r"|reduce the length of the messages|exceeded max context length"
)
_WINDOW = (
    r"maximum (?:context|prompt) length (?:is|of) (#)|tokens > (#) maximum|\+ # > (#)"
    r"|(?:tokens allowed|context length|context size) \((#)|configured limit of (#)"
    r"|(?:with|>) (#) maximum context length"
)
_QUOTA = (
    r"insufficient_quota|billing_(error|hard_limit|not_active)|credit_balance_exhausted"
    r"|(spend|usage)_limit_(exceeded|reached)|credit balance is too low|usage limits?\b.*regain"
)
_PASSING = (Failure.RATE_LIMIT, Failure.OVERLOADED, Failure.TIMEOUT, Failure.BROKEN_STREAM)
_BAD_KEY = r"api key not valid|valid api key|api key expired|incorrect api key"

_SENTENCES = {
    Failure.AUTH: ("refused the API key", "Check the key and what it may use."),
    Failure.QUOTA: ("has no quota or credit left", "Check the account with the provider."),
    Failure.RATE_LIMIT: ("is limiting requests", "Try again later, or add a fallback model."),
    Failure.OVERLOADED: ("is overloaded or failing", "Try again later, or add a fallback model."),
    Failure.UNREACHABLE: ("could not be reached", "Check its base URL and that its server is up."),
    Failure.TIMEOUT: ("took too long", "Try again, or raise its deadlines."),
    Failure.BROKEN_STREAM: ("sent a broken answer", "Try again."),
    Failure.OVERFLOW: ("was sent more than it can hold", "Shorten or compact the conversation."),
    Failure.BAD_REQUEST: ("could not take the request", "Check its base URL, name and settings."),
}


class Complaint(Exception):
    """An error from a server, as an HTTP status or as an event in a stream."""

    def __init__(
        self, body: Any, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        self.fields = _error_object(body)
        self.message = _message(self.fields)
        self.headers = headers or {}
        self.http_status = status
        codes = [str(self.fields.get(name) or "").lower() for name in ("code", "type", "status")]
        self.codes = set(codes)
        self.status = status or _implied_status(codes)
        # All that it says, in lower case, to search in.
        self.text = " ".join([*codes, str(self.fields.get("param") or ""), self.message])
        self.text = " ".join(self.text[:8000].lower().split())

    @classmethod
    def from_bytes(
        cls, body: bytes, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> Self:
        try:
            return cls(parse_json(body), status, headers)
        except ValueError:
            text = body.decode(errors="replace")
            title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
            return cls(title[1] if title else text, status, headers)

    def number(self, pattern: str) -> int | None:
        """The number that a group of ``pattern`` matches. In it, ``#`` stands for digits."""
        match = re.search(pattern.replace("#", r"\d[\d,]{0,11}"), self.text)
        return int(match[match.lastindex or 0].replace(",", "")) if match else None

    @property
    def context_window(self) -> int | None:
        return tokens(self.fields.get("n_ctx") or self.number(_WINDOW)) or None

    @property
    def is_refusal(self) -> bool:
        # OpenRouter's moderation answers with the status of a refused key.
        flagged = ("invalid_prompt" in self.codes or self.status == 403) and "flagged" in self.text
        return flagged or bool(self.codes & _POLICY_CODES)

    @property
    def is_bad_key(self) -> bool:
        return self.status == 401 or (self.status == 400 and bool(re.search(_BAD_KEY, self.text)))

    @property
    def retry_after_seconds(self) -> float | None:
        after = self.headers.get("retry-after", "")
        # Gemini puts the wait in its message.
        said = re.search(r"retry in ([\d.]+)s", self.text)
        waits = [(self.headers.get("retry-after-ms", ""), 1000), (after, 1)]
        for text, per_second in [*waits, (said[1] if said else "", 1)]:
            with suppress(ValueError):
                if 0 <= float(text) < math.inf:
                    return float(text) / per_second
        return seconds_to_wait(after)


def classify(endpoint: Endpoint, complaint: Complaint) -> ModelError:
    code = _failure(complaint)
    status = f"HTTP {complaint.http_status}" if complaint.http_status else ""
    error = model_error(
        endpoint,
        code,
        ": ".join(filter(None, [status, complaint.message])),
        retryable=_may_pass(code, complaint),
        advice=_advice(complaint),
    )
    error.retry_after_seconds = complaint.retry_after_seconds
    if code is Failure.OVERFLOW:
        error.context_window = complaint.context_window
    return error


def model_error(
    endpoint: Endpoint, code: Failure, detail: str, *, retryable: bool = False, advice: str = ""
) -> ModelError:
    what, usual_advice = _SENTENCES[code]
    detail = quote(endpoint, detail).rstrip(".") or "no reason given"
    message = f"The model {endpoint.name} {what} ({detail}). {advice or usual_advice}"
    return ModelError(code, message, retryable=retryable)


def quote(endpoint: Endpoint, text: str) -> str:
    """A server's words, fit to store and to show. Servers do repeat the key that they refuse."""
    if key := endpoint.api_key.strip():
        # A stand-in key such as "x" is part of many words.
        pattern = re.escape(key) if len(key) >= 8 else rf"(?<!\w){re.escape(key)}(?!\w)"
        text = re.sub(pattern, "[key]", text)
    return shorten(clean_text(" ".join(text.split())), _QUOTED_CHARACTERS)


def _failure(complaint: Complaint) -> Failure:
    status, text = complaint.status, complaint.text
    if complaint.codes & _OVERFLOW_CODES:
        return Failure.OVERFLOW
    if "tool_use_failed" in complaint.codes:
        return Failure.BROKEN_STREAM  # Groq's 400 for a call that the model garbled.
    if status == 402 or re.search(_QUOTA, text):
        return Failure.QUOTA
    # Before the words of an overflow, since a limit on tokens per minute can sound like one.
    if status == 429 or re.search(r"rate.limit|tokens per min", text):
        return Failure.RATE_LIMIT
    if status == 413 or re.search(_OVERFLOW, text):
        return Failure.OVERFLOW
    if status == 403 or complaint.is_bad_key:
        return Failure.AUTH
    if status in (408, 504):
        return Failure.TIMEOUT
    if status == 409 or (status >= 500 and status != 501):
        return Failure.OVERLOADED
    return Failure.BAD_REQUEST


def _may_pass(code: Failure, complaint: Complaint) -> bool:
    """OpenAI and Anthropic may say so in a header, which outranks the status."""
    said = complaint.headers.get("x-should-retry")
    if said in ("true", "false") and code is not Failure.OVERFLOW:
        return said == "true"
    return code in _PASSING


def _advice(complaint: Complaint) -> str:
    if 300 <= complaint.status < 400:
        return "Redirects are not followed: give the final address as its base URL."
    if "reasoning_content" in complaint.text:
        return "Switch its replay_reasoning setting."
    if "function tools with reasoning_effort" in complaint.text:
        return "Give it the api openai-responses."
    if "not support tools" in complaint.text:
        return "Choose a model that can call tools."
    return ""


def _error_object(body: Any) -> dict[str, Any]:
    """The innermost error: Gemini wraps it in an array, and most servers in an object."""
    while True:
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and isinstance(body.get("error"), dict | list):
            body = body["error"]
        else:
            return body if isinstance(body, dict) else {"message": body}


def _message(fields: dict[str, Any]) -> str:
    said = [fields.get(name) for name in ("message", "detail", "error")]
    message = next(filter(None, said), None) or fields.get("code") or fields.get("type") or ""
    metadata = fields.get("metadata")
    # OpenRouter's own message is "Provider returned error". The provider's is in here.
    if isinstance(metadata, dict) and metadata.get("raw"):
        return f"{message}: {metadata['raw']}"
    with suppress(ValueError):
        message = message if isinstance(message, str) else dump_json(message)
    return str(message)


def _implied_status(codes: list[str]) -> int:
    for code in codes:
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
        if code in _STATUS_OF_CODE:
            return _STATUS_OF_CODE[code]
    return 400 if any(code.startswith("invalid") or "image" in code for code in codes) else 500

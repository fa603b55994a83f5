"""What the kernel sends to a model and gets back, in no provider's format."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, Protocol

from typing_extensions import TypedDict


class Api(StrEnum):
    OPENAI_CHAT = "openai-chat"
    OPENAI_RESPONSES = "openai-responses"
    ANTHROPIC = "anthropic"
    DEMO = "demo"


@dataclass(frozen=True, slots=True)
class Prices:
    """US dollars per million tokens."""

    input: Decimal
    output: Decimal
    cached: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Deadlines:
    first_token_seconds: float = 300
    progress_seconds: float = 120
    total_seconds: float = 1800


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One model of a team: where it is, how to ask it, and its quirks."""

    name: str
    api: Api
    base_url: str
    model: str
    context_window: int
    # The key as last read, or "" for none, and the way to read it again after a 401.
    api_key: str = field(default="", repr=False)
    reread_key: Callable[[], Awaitable[str]] | None = None
    allow_private: bool = False
    temperature: float | None = None
    max_output_tokens: int | None = None
    reasoning_effort: str | None = None
    # Chat Completions only: send earlier reasoning back as ``reasoning_content``.
    replay_reasoning: bool = False
    # The model's template takes one system message, first, and then roles that alternate.
    strict_roles: bool = False
    native_schema: bool = False
    vision: bool = True
    prices: Prices | None = None
    deadlines: Deadlines = Deadlines()

    @property
    def identity(self) -> str:
        """Signed and encrypted parts go back only to the model with the identity that made them."""
        return f"{self.api} {self.base_url} {self.model}"


# ``opaque`` is JSON that the provider wants back unchanged, such as a signature. It is stored.


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    opaque: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str
    opaque: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class SearchStep(Reasoning):
    """A block of the provider's own search, all in ``opaque``. It too is for its model alone."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call as the model wrote it. ``id`` may be empty or reused, ``arguments`` broken JSON."""

    id: str
    name: str
    arguments: str
    opaque: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Image:
    """A history holds it without ``data``, which is read only for a request that shows it."""

    id: str
    # What the model is told of it, whether or not it is shown.
    label: str
    media_type: str
    size: int
    tokens: int
    # It is from an old result, and has been given up to make room.
    trimmed: bool = False
    # In base 64.
    data: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class AnsweredCall:
    """A past call with its result, so that no history can hold one without the other.

    ``id`` is unique in the prompt and matches ``[A-Za-z0-9_-]{1,40}``, ``name`` matches
    ``[A-Za-z0-9_-]{1,64}``, and ``arguments`` is a JSON object.
    """

    id: str
    name: str
    arguments: str
    result: str
    is_error: bool = False
    opaque: dict[str, Any] | None = None
    images: Sequence[Image] = ()


@dataclass(frozen=True, slots=True)
class UserItem:
    text: str
    images: Sequence[Image] = ()


@dataclass(frozen=True, slots=True)
class AssistantItem:
    """One round. ``made_by`` is an ``Endpoint.identity``."""

    parts: Sequence[Text | Reasoning | AnsweredCall]
    made_by: str = ""
    searched: bool = False


Item = UserItem | AssistantItem


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Prompt:
    """All but ``tail`` is stable: it only grows from one round to the next, so caches hit."""

    instructions: str
    tools: Sequence[ToolSpec]
    history: Sequence[Item]
    tail: str = ""
    # For the provider's own schema mode. Endpoints without ``native_schema`` leave it out.
    output_schema: dict[str, Any] | None = None
    web_search: bool = False


class Source(TypedDict):
    url: str
    title: str
    cited: bool
    """Whether the answer refers to it. The others were only found."""


class Search(TypedDict):
    """What the provider's own web search did during one reply."""

    queries: list[str]
    sources: list[Source]
    errors: list[str]


class Stop(StrEnum):
    DONE = "done"
    LENGTH = "length"
    REFUSAL = "refusal"
    # The provider broke off a long search, and goes on with it when asked again.
    PAUSE = "pause"


@dataclass(frozen=True, slots=True)
class Usage:
    """``input_tokens`` counts the whole prompt, the cached and newly cached parts included."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    searches: int = 0


@dataclass(frozen=True, slots=True)
class Attempt:
    """One HTTP request to a model. ``None`` means unknown, never zero."""

    endpoint: Endpoint
    duration_ms: int
    first_token_ms: int | None = None
    usage: Usage | None = None
    cost: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    parts: Sequence[Text | Reasoning | ToolCall]
    stop: Stop
    attempt: Attempt
    # With ``Stop.REFUSAL``, the provider's explanation. Never empty then.
    refusal: str = ""
    search: Search | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))


class Failure(StrEnum):
    AUTH = "model_auth"
    QUOTA = "model_quota"
    RATE_LIMIT = "model_rate_limit"
    OVERLOADED = "model_overloaded"
    UNREACHABLE = "model_unreachable"
    TIMEOUT = "model_timeout"
    BROKEN_STREAM = "model_broken_stream"
    OVERFLOW = "context_overflow"
    BAD_REQUEST = "model_bad_request"


class ModelError(Exception):
    """``message`` names the cause and what to do. It is stored and shown, and holds no secret."""

    def __init__(
        self,
        code: Failure,
        message: str,
        *,
        retryable: bool = False,
        retry_after_seconds: float | None = None,
        context_window: int | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retryable = retryable
        self.retry_after_seconds = retry_after_seconds
        # The window that an overflow error revealed.
        self.context_window = context_window


@dataclass(frozen=True, slots=True)
class Retry:
    endpoint: Endpoint
    in_seconds: float


class Listener(Protocol):
    """Follows a model call while it is under way."""

    def on_text(self, text: str) -> None: ...

    def on_reasoning(self, text: str) -> None: ...

    async def on_failure(self, attempt: Attempt, error: ModelError, retry: Retry | None) -> None:
        """The text so far is void. Without a ``retry``, the error is raised next."""

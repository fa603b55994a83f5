"""Reading a request. Fields that only tune a model are passed over: the agent's settings hold."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

from django.conf import settings
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agents.extras.declarations import Declaration
from signoff.errors import Invalid, TooLarge
from signoff.formats.digests import json_digest

MOST_MESSAGES = 2000


class _Model(BaseModel):
    model_config = ConfigDict(strict=True)


class Image(_Model):
    url: str


class Part(_Model):
    type: Literal["text", "refusal", "image_url"]
    text: str = ""
    refusal: str = ""
    image_url: Image | None = None


def _as_parts(content: object) -> object:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [] if content is None else content


class Invocation(_Model):
    name: str
    arguments: str


class ToolCall(_Model):
    id: str
    function: Invocation


class Said(_Model):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[list[Part], BeforeValidator(_as_parts)] = []
    refusal: str | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        texts = [*(part.text or part.refusal for part in self.content), self.refusal]
        return "\n\n".join(filter(None, texts))

    @property
    def images(self) -> list[str]:
        return [part.image_url.url for part in self.content if part.image_url]

    @property
    def digest(self) -> str:
        """Of what a client cannot help keeping as it got it."""
        ids = [call.id for call in self.tool_calls or ()]
        return json_digest(self.role, self.text.strip(), self.images, ids, self.tool_call_id)


class Function(_Model):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None


class Tool(_Model):
    type: Literal["function"]
    function: Function


class NamedSchema(_Model):
    source: dict[str, Any] = Field(alias="schema")


class Format(_Model):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None


class StreamOptions(_Model):
    include_usage: bool | None = None


class Asking(_Model):
    model: str
    messages: list[Said] = Field(min_length=1, max_length=MOST_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: Format | None = None
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none"] | None = None
    parallel_tool_calls: bool | None = None
    n: Literal[1] | None = None
    user: str | None = None
    safety_identifier: str | None = None

    @property
    def context(self) -> str:
        return "\n\n".join(m.text for m in self.messages if m.role in ("system", "developer"))

    @property
    def conversation(self) -> list[Said]:
        return [said for said in self.messages if said.role not in ("system", "developer")]

    @property
    def earlier(self) -> list[Said]:
        """Up to and with the last answer."""
        conversation = self.conversation
        answers = [n for n, said in enumerate(conversation, 1) if said.role == "assistant"]
        return conversation[: max(answers, default=0)]

    @property
    def news(self) -> list[Said]:
        return self.conversation[len(self.earlier) :]

    @cached_property
    def calls(self) -> dict[str | None, Invocation]:
        return {call.id: call.function for m in self.messages for call in m.tool_calls or ()}

    @property
    def output_schema(self) -> dict[str, Any] | None:
        match self.response_format:
            case Format(type="json_schema", json_schema=NamedSchema(source=source)):
                return source
            case Format(type="json_object"):
                return {"type": "object"}
        return None

    @property
    def declarations(self) -> list[Declaration]:
        functions = [] if self.tool_choice == "none" else [t.function for t in self.tools or ()]
        parallel = self.parallel_tool_calls is not False
        return [
            Declaration(f.name, f.description or "", f.parameters or {}, parallel=parallel)
            for f in functions
        ]

    def digest_of(self, conversation: Sequence[Said]) -> str:
        """One token may serve many people, whom only these fields tell apart."""
        digest = json_digest(self.model, self.context, self.user, self.safety_identifier)
        for said in conversation:
            digest = extend_digest(digest, said)
        return digest


def extend_digest(digest: str, said: Said) -> str:
    return json_digest(digest, said.digest)


def read_asking(body: dict[str, Any]) -> Asking:
    if body.get("tool_choice") not in (None, "auto", "none"):
        cause = "An agent chooses its calls, so use auto or none. For JSON, use response_format."
        raise invalid("tool_choice", cause)
    try:
        asking = Asking.model_validate(body)
    except ValidationError as error:
        fault = error.errors()[0]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
        field = "".join(steps).removeprefix(".")
        cause = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
        raise invalid(field, f"{cause}.") from None
    if body.get("functions"):
        raise invalid("functions", "Send these as tools.")
    if not asking.news:
        raise invalid("messages", "The last must be the user's, or a tool's result.")
    limit = settings.LIMITS.message_bytes
    for index, said in enumerate(asking.messages):
        if len(said.text.encode()) > limit:
            field = f"messages[{index}]"
            detail = f"{field}: A message may be at most {limit:,} bytes."
            raise TooLarge("message_too_large", detail, field=field)
    wanted = asking.response_format
    if wanted and wanted.type == "json_schema" and not wanted.json_schema:
        raise invalid("response_format.json_schema", "Field required.")
    return asking


def invalid(field: str, cause: str) -> Invalid:
    return Invalid("invalid_field", f"{field}: {cause}", field=field)

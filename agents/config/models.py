"""The ``models`` section of the team file."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agents.config import layouts
from agents.models import LanguageModel
from agents.providers.types import Api
from signoff.teamfile.destinations import (
    PRIVATE_HINT,
    PRIVATE_TITLE,
    SECRET_HINT,
    VARIABLE_HINT,
    Destinations,
)
from signoff.teamfile.faults import Fault
from signoff.teamfile.scope import Scope
from signoff.teamfile.specs import Entry, Secret, Spec, refers_to
from signoff.teamfile.values import (
    ONE_OR_MANY,
    Address,
    Count,
    Duration,
    Line,
    Name,
    Variable,
    one_of,
)

BASE_URLS: dict[str, str] = {
    Api.OPENAI_CHAT: "https://api.openai.com/v1",
    Api.OPENAI_RESPONSES: "https://api.openai.com/v1",
    Api.ANTHROPIC: "https://api.anthropic.com",
}
DEMO_MODEL = "scripted"
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

ModelName = Annotated[Name, refers_to("models")]
Temperature = Annotated[float, Field(ge=0, le=2)]
Effort = Annotated[str, one_of(EFFORTS)]
Price = Annotated[
    Decimal,
    Field(ge=0, le=1_000_000, decimal_places=6),
    BeforeValidator(lambda value: value.strip("$ ") if isinstance(value, str) else value),
    PlainSerializer(float),
]


class Prices(Spec):
    """US dollars per million tokens."""

    input: Price
    output: Price
    cached: Price | None = Field(None, title="Cached input")


class ModelEntry(Entry):
    name: Name = Field(description="What agents call this model.")
    api: Annotated[str, one_of([api.value for api in Api])] = Field(
        title="API", description="Most local servers speak Chat Completions."
    )
    base_url: Address = Field("", title="Address")
    allow_private: bool | None = Field(None, title=PRIVATE_TITLE, description=PRIVATE_HINT)
    model: Annotated[Line, Field(min_length=1, max_length=512)] = Field(
        description="The provider's name for it."
    )
    api_key: Secret = Field(None, title="API key", description=SECRET_HINT)
    api_key_env: Variable = Field("", title="Variable with the key", description=VARIABLE_HINT)
    context_window: Count = Field(128_000, description="In tokens, such as 200k or 1M.")
    fallbacks: Annotated[list[ModelName], ONE_OR_MANY] = Field(
        [], description="Tried in this order when this model fails."
    )
    vision: bool = Field(
        True,
        title="Can see images",
        description="If not, it is given descriptions by the model for the job describe_images.",
    )
    temperature: Temperature | None = Field(None, description="From 0 to 2.")
    max_output_tokens: Count | None = Field(None, title="Longest answer", description="In tokens.")
    reasoning_effort: Effort = ""
    replay_reasoning: bool = Field(
        False,
        title="Send earlier reasoning back",
        description="As reasoning_content. For Chat Completions only.",
    )
    strict_roles: bool = Field(
        False,
        title="Keep roles strictly alternating",
        description="For chat templates that demand it, after a single system message.",
    )
    native_schema: bool = Field(
        False,
        title="Use the provider's structured output",
        description="For answers that must follow a schema.",
    )
    prices: Prices | None = Field(
        None,
        title="US dollars per million tokens",
        description="If empty, the provider's published prices, where there are any.",
    )
    first_token_timeout: Duration = Field(300, title="Wait for an answer to begin")
    progress_timeout: Duration = Field(120, title="Pause within an answer")
    timeout: Duration = Field(1800, title="Whole request")

    @model_validator(mode="before")
    @classmethod
    def _default_by_api(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        api = str(data.get("api")).strip().lower()
        if api == Api.DEMO:
            return data | {"model": data.get("model") or DEMO_MODEL}
        if api in BASE_URLS and data.get("base_url") is None:
            return data | {"base_url": BASE_URLS[api]}
        return data

    @field_validator("base_url")
    @classmethod
    def _without_last_slash(cls, address: str) -> str:
        return address if "?" in address else address.rstrip("/")

    @field_validator("fallbacks")
    @classmethod
    def _not_itself(cls, names: list[str], info: ValidationInfo) -> list[str]:
        if info.data.get("name") in names:
            raise ValueError("A model cannot be its own fallback. It is retried in any case.")
        return names


class Models(Destinations[ModelEntry, LanguageModel]):
    key = "models"
    noun = "model"
    layout = layouts.MODELS
    spec = ModelEntry
    table = LanguageModel
    address = "base_url"
    secret = "api_key"

    def fill(self, entry: ModelEntry, row: LanguageModel, scope: Scope) -> None:
        super().fill(entry, row, scope)
        prices = entry.prices
        row.input_price, row.output_price, row.cached_price = (
            (prices.input, prices.output, prices.cached) if prices else (None, None, None)
        )

    def read(self, row: LanguageModel) -> dict[str, Any]:
        prices = None
        if row.input_price is not None and row.output_price is not None:
            prices = Prices.model_construct(
                input=row.input_price, output=row.output_price, cached=row.cached_price
            )
        return super().read(row) | {"prices": prices}

    def warn(self, entry: ModelEntry, scope: Scope) -> Iterator[Fault]:
        if (entry.max_output_tokens or 0) >= entry.context_window:
            reason = "This leaves no room in context_window for the conversation."
            yield Fault(("max_output_tokens",), reason)

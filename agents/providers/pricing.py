"""What a model call cost, in US dollars."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from agents.providers.types import Endpoint, Prices, Usage
from signoff.network.outbound import names_private_address

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, TieredPrices

# What Anthropic charges for a write to its five-minute cache, against plain input.
CACHE_WRITE_FACTOR = Decimal("1.25")

_listed: dict[tuple[str, str], "ModelInfo | None"] = {}


async def cost(endpoint: Endpoint, usage: Usage) -> Decimal | None:
    """By the endpoint's own prices, or else the provider's list. ``None`` if neither has one."""
    total: Decimal | None
    if prices := endpoint.prices:
        total = _total(usage, prices, prices.input * CACHE_WRITE_FACTOR)
    elif model := await _listing_of(endpoint):
        total = _at_list_price(model, usage)
    else:
        return None
    if total is not None and usage.searches and (model := await _listing_of(endpoint)):
        fee = vars(model.get_prices(datetime.now(UTC))).get("web_searches_kcount")
        total += usage.searches * (_in_tier(fee, usage.input_tokens) or Decimal(0)) / 1000
    return total


async def _listing_of(endpoint: Endpoint) -> "ModelInfo | None":
    key = (endpoint.base_url.strip(), endpoint.model)
    if key not in _listed:
        _listed[key] = await asyncio.to_thread(_look_up, *key)
    return _listed[key]


def is_listed(base_url: str, model: str) -> bool:
    return _look_up(base_url.strip(), model) is not None


def listed_window(base_url: str, model: str) -> int | None:
    """The context window that the provider publishes for the model."""
    listed = _look_up(base_url.strip(), model)
    return listed.context_window if listed else None


def _look_up(base_url: str, model: str) -> "ModelInfo | None":
    """The list takes most of a second to load, and knows no private server."""
    if names_private_address(base_url):
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(model, None, None, base_url)[1]
    except LookupError:
        return None


def _at_list_price(model: "ModelInfo", usage: Usage) -> Decimal | None:
    """The library's own sum takes 200 µs, a tenth of a round. A test holds the two equal."""
    listed = vars(model.get_prices(datetime.now(UTC)))
    fresh, output, cached, written, per_thousand_requests = (
        _in_tier(listed.get(name), usage.input_tokens)
        for name in (
            "input_mtok",
            "output_mtok",
            "cache_read_mtok",
            "cache_write_mtok",
            "requests_kcount",
        )
    )
    if fresh is None or output is None:
        return None
    total = _total(usage, Prices(fresh, output, cached), fresh if written is None else written)
    return total + (per_thousand_requests or Decimal(0)) / 1000


def _in_tier(price: "Decimal | TieredPrices | None", input_tokens: int) -> Decimal | None:
    if price is None or isinstance(price, Decimal):
        return price
    passed = [tier.price for tier in price.tiers if input_tokens > tier.start]
    return passed[-1] if passed else price.base


def _total(usage: Usage, prices: Prices, cache_write: Decimal) -> Decimal:
    fresh_tokens = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
    per_million = (
        fresh_tokens * prices.input
        + usage.cached_tokens * (prices.input if prices.cached is None else prices.cached)
        + usage.cache_write_tokens * cache_write
        + usage.output_tokens * prices.output
    )
    return per_million / 1_000_000

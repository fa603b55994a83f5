from decimal import Decimal

import pytest

from agents.providers.pricing import cost
from agents.providers.types import Api, Endpoint, Prices, Usage
from tests.providers.harness import run


def cost_of(base_url, model, usage, prices=None):
    return run(cost(Endpoint("main", Api.OPENAI_CHAT, base_url, model, 1, prices=prices), usage))


@pytest.mark.parametrize("usage", [Usage(1000, 50, 300, 200), Usage(500_000, 50, 100_000)])
@pytest.mark.parametrize(
    ("base_url", "model"),
    [
        ("https://api.openai.com/v1", "gpt-4o"),
        ("https://api.anthropic.com", "claude-sonnet-4-5"),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "gemini-2.5-pro"),
        ("https://api.perplexity.ai", "sonar"),
    ],
)
def test_list_prices_agree_with_the_library_s_own_sum(base_url, model, usage):
    import genai_prices

    theirs = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    expected = genai_prices.calc_price(theirs, model, provider_api_url=base_url).total_price

    assert cost_of(base_url, model, usage) == expected > 0


@pytest.mark.parametrize(
    ("base_url", "model"),
    [
        ("https://api.openai.com/v1", "no-such-model"),
        ("https://models.example/v1", "gpt-4o"),
        ("http://127.0.0.1:8080/v1", "gpt-4o"),
    ],
)
def test_an_unknown_price_is_none(base_url, model):
    assert cost_of(base_url, model, Usage(1000, 50)) is None


def test_a_model_s_own_prices_come_first():
    usage, prices = (
        Usage(3_000_000, 1_000_000, 1_000_000, 1_000_000),
        Prices(Decimal(4), Decimal(7)),
    )

    assert cost_of("https://api.openai.com/v1", "gpt-4o", usage, prices) == 4 + 4 + 5 + 7

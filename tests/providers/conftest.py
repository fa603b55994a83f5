import pytest

from agents.providers import quirks, retry
from agents.providers.types import Api
from tests.providers.harness import Model


@pytest.fixture(autouse=True)
def short_waits_and_no_memory(monkeypatch):
    policy = retry.RetryPolicy(retries=2, first_wait_seconds=0.001, auth_waits_seconds=(0, 0, 0))
    monkeypatch.setattr(retry, "POLICY", policy)
    monkeypatch.setattr(quirks, "_learned", {})


@pytest.fixture(params=[Api.OPENAI_CHAT, Api.OPENAI_RESPONSES, Api.ANTHROPIC])
def model(request, server):
    return Model(server, request.param)


@pytest.fixture
def chat(server):
    return Model(server, Api.OPENAI_CHAT)


@pytest.fixture
def responses(server):
    return Model(server, Api.OPENAI_RESPONSES)


@pytest.fixture
def claude(server):
    return Model(server, Api.ANTHROPIC)

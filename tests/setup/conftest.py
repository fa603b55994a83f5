import pytest

from tests.scripted import ScriptedServer


@pytest.fixture
def model_server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)

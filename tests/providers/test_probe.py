import pytest

from agents.providers import probe
from agents.providers.types import Deadlines, ModelError
from tests.providers.harness import run
from tests.scripted import call, fail, raw, say


def test_a_probe_offers_a_tool_and_returns_the_model_s_words(model):
    model.server.script(say("Hello there."))

    assert run(probe.probe(model.endpoint)) == "Hello there."
    assert len(model.sent.tools) == 1


def test_a_call_is_an_answer_too(chat):
    chat.server.script(call("get_time"))

    assert run(probe.probe(chat.endpoint)) == probe.ONLY_A_CALL


@pytest.mark.parametrize("status", [401, 429, 503])
def test_a_probe_is_not_retried(chat, status):
    chat.server.script(fail(status), say("Too late."))

    with pytest.raises(ModelError, match=f"HTTP {status}"):
        run(probe.probe(chat.endpoint))


def test_a_probe_has_its_own_deadline(chat, monkeypatch):
    monkeypatch.setattr(probe, "DEADLINES", Deadlines(first_token_seconds=0.05))
    chat.server.script(raw(repeat=b": ping\n"))

    with pytest.raises(ModelError, match="took too long"):
        run(probe.probe(chat.endpoint))

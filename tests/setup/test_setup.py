import pytest

from agents.config.presets import PRESETS
from agents.models import Agent, LanguageModel, Session
from agents.providers.pricing import listed_window
from signoff.teamfile.entries import save_entry
from tests.rig.processes import free_port
from tests.scripted import fail, say

KEY = "sk-typed-into-the-form"
FOUND_KEY = "sk-found-in-the-environment"
HTMX = {"HX-Request": "true"}


@pytest.fixture
def operator(cast, signed_in):
    cast.admin.user.is_superuser = True
    cast.admin.user.save()
    return signed_in(cast.admin)


def submit(client, action, base_url="https://models.example/v1", headers=None, **fields):
    typed = {"preset": "other", "api": "openai-chat", "base_url": base_url, "model": "org/small"}
    return client.post("/setup", {**typed, "action": action, **fields}, headers=headers)


def test_only_admins_get_in(cast, signed_in):
    for member, status in ((cast.owner, 403), (cast.auditor, 403), (None, 302)):
        client = signed_in(member)
        assert client.get("/setup").status_code == status
        assert submit(client, "save").status_code == status
        assert client.post("/setup/demo").status_code == status
    assert not LanguageModel.objects.exists()


def test_saving_makes_a_model_and_an_assistant_for_ones_own_team(cast, signed_in):
    response = submit(signed_in(cast.outsider), "save", api_key=KEY, context_window="32k")
    assert response.url == "/"
    agent = Agent.objects.get()
    assert (agent.team, agent.name) == (cast.outsider.team, "assistant")
    assert {"read_file", "write_file", "shell", "ask_user"} <= set(agent.tools)
    model = agent.model
    assert (model.name, model.model, model.context_window) == ("small", "org/small", 32_000)
    assert (model.api_key, model.allow_private) == (KEY, False)


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic"])
def test_a_connection_test_shows_the_reply_as_text_and_saves_nothing(operator, model_server, api):
    model_server.script(say("<b>Hello</b>"))
    page = submit(operator, "test", model_server.url, HTMX, api=api, api_key=KEY).text
    assert "&lt;b&gt;Hello" in page
    assert any(KEY in value for value in model_server.requests[0].headers.values())
    assert not LanguageModel.objects.exists()


@pytest.mark.parametrize("headers", [HTMX, None])
def test_a_failed_test_names_the_cause_and_never_the_key(operator, model_server, headers):
    model_server.script(fail(401, f"Incorrect API key provided: {KEY}"))
    page = submit(operator, "test", model_server.url, headers, api_key=KEY).text
    assert "Incorrect API key provided" in page
    assert KEY not in page
    assert headers or model_server.url in page


def test_a_preset_words_requests_as_its_provider_needs(operator, model_server):
    model_server.script(say("Hello"))
    submit(operator, "test", model_server.url, preset="azure", api_key=KEY)
    submit(operator, "save", model_server.url, preset="ollama")
    assert model_server.requests[0].path.endswith("/responses")
    assert LanguageModel.objects.get().strict_roles


def test_a_server_that_is_not_running_is_reported(operator):
    page = submit(operator, "test", f"http://127.0.0.1:{free_port()}").text
    assert "That did not work." in page
    assert "127.0.0.1" in page


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"base_url": "models.example"}, "base_url", "http://"),
        ({"model": ""}, "model", "required"),
        ({"context_window": "lots"}, "context_window", "not a count"),
        ({"api": "demo"}, "api", "valid choice"),
        ({"api_key": f"{KEY}…"}, "api_key", "Copy it again"),
        ({"preset": "azure", "api_key": ""}, "api_key", "needs a key"),
    ],
)
def test_a_wrong_value_is_pointed_out_beside_its_field(operator, fields, field, words):
    response = submit(operator, "save", **{"api_key": KEY, **fields})
    assert list(response.context["form"].errors) == [field]
    assert words in response.text
    assert KEY not in response.text
    assert not LanguageModel.objects.exists()


def test_an_admin_who_is_no_operator_reaches_no_private_address(cast, signed_in, model_server):
    for action in ("test", "save"):
        assert "only the operator" in submit(signed_in(cast.admin), action, model_server.url).text
    assert model_server.requests == []
    assert not LanguageModel.objects.exists()


def test_the_operator_may_use_a_key_from_the_environment(operator, model_server, monkeypatch):
    assert "ANTHROPIC_API_KEY" not in operator.get("/setup?preset=anthropic").text
    monkeypatch.setenv("ANTHROPIC_API_KEY", FOUND_KEY)
    page = operator.get("/setup").text
    assert "Use the key found in ANTHROPIC_API_KEY" in page
    assert FOUND_KEY not in page

    model_server.script(say("Hello."))
    for action in ("test", "save"):
        submit(operator, action, model_server.url, preset="anthropic", use_found_key="on")
    assert model_server.requests[0].headers["x-api-key"] == FOUND_KEY
    model = LanguageModel.objects.get()
    assert (model.api, model.api_key_env, model.api_key) == ("anthropic", "ANTHROPIC_API_KEY", "")


def test_nobody_else_learns_of_that_key_or_can_use_it(cast, signed_in, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", FOUND_KEY)
    client = signed_in(cast.admin)
    assert "OPENAI_API_KEY" not in client.get("/setup").text
    submit(client, "save", preset="openai", use_found_key="on")
    assert LanguageModel.objects.get().api_key_env == ""


def test_setting_up_again_keeps_what_the_team_has_made(cast, operator):
    submit(operator, "save", api_key="sk-wrong")
    assistant = {"name": "assistant", "model": "small", "instructions": "Answer in French."}
    save_entry(cast.admin, "agents", assistant, as_operator=False)

    submit(operator, "save", api_key=KEY)
    assert LanguageModel.objects.get().api_key == KEY

    submit(operator, "save", "https://other.example/v1")
    agent = Agent.objects.get()
    assert (agent.model.name, agent.model.api_key) == ("small-2", "")
    assert agent.instructions == "Answer in French."
    assert LanguageModel.objects.get(name="small").base_url == "https://models.example/v1"


@pytest.mark.parametrize("preset", [p for p in PRESETS.values() if p.needs_key and p.models])
def test_the_models_on_offer_are_listed_by_their_providers(preset):
    assert all(listed_window(preset.base_url, model) for model in preset.models)


def test_an_empty_context_window_is_looked_up(operator):
    address = PRESETS["anthropic"].base_url
    submit(operator, "save", address, preset="anthropic", model="claude-haiku-4-5", api_key=KEY)
    assert LanguageModel.objects.get().context_window == 200_000


def test_the_demo_starts_a_session_and_leaves_room_for_a_real_model(cast, operator):
    for _ in range(2):
        response = operator.post("/setup/demo")
        assert str(Session.objects.latest("id").id) in response.url
    agent = Agent.objects.get()
    assert (agent.name, agent.model.api, agent.model.name) == ("demo", "demo", "scripted-demo")
    assert "scripted" in agent.description
    assert [session.turns.count() for session in Session.objects.all()] == [1, 1]

    submit(operator, "save")
    assert Agent.objects.get(name="assistant").model.model == "org/small"


def test_the_demo_does_not_take_over_an_agent_of_the_same_name(cast, operator):
    submit(operator, "save")
    save_entry(cast.admin, "agents", {"name": "demo", "model": "small"}, as_operator=False)
    operator.post("/setup/demo")
    assert Agent.objects.get(name="demo").model.name == "small"
    assert Session.objects.get().agent.name == "demo-2"

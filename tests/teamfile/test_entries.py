"""Single entries, as a form or the API saves them, and how they get on with files."""

import pytest

from agents.models import HttpTool, LanguageModel
from signoff.errors import Forbidden
from signoff.teamfile.entries import draft_entry, save_entry, stored_entries
from signoff.teamfile.faults import Refused
from tests.teamfile.files import ACME, apply, exported, printed

MODEL = {"name": "main", "api": "openai-chat", "base_url": "https://a.example/v1", "model": "m"}
TOOL = {"name": "refund", "url": "https://a.example/refund"}
FILE = """
    team: acme
    models: [{name: main, api: openai-chat, base_url: "https://a.example/v1", model: m}]
    tools: [{name: refund, url: "https://a.example/refund"}]
"""


def refused_fields(member, key, entry):
    with pytest.raises(Refused) as refusal:
        save_entry(member, key, entry, as_operator=False)
    return [fault.field for fault in refusal.value.faults]


def secrets():
    return LanguageModel.objects.get().api_key, HttpTool.objects.get().bearer_token


@pytest.fixture
def with_secrets(cast):
    save_entry(cast.admin, "models", MODEL | {"api_key": " hunter2\n"}, as_operator=False)
    save_entry(cast.admin, "tools", TOOL | {"bearer_token": "hunter3"}, as_operator=False)


def test_only_admins_save_entries(cast):
    for member in (cast.owner, cast.auditor):
        for action in (save_entry, draft_entry):
            with pytest.raises(Forbidden):
                action(member, "models", MODEL, as_operator=False)


def test_an_entry_is_judged_like_a_file_and_within_its_own_team(cast):
    apply(ACME)
    agent = {"name": "clerk", "model": "main", "tools": ["refund", "x*"], "max_rounds": 5}
    assert refused_fields(cast.outsider, "agents", agent) == ["model", "tools[0]"]
    outcome = save_entry(cast.admin, "agents", agent, as_operator=False)
    assert [warning.field for warning in outcome.warnings] == ["tools[1]"]
    assert stored_entries(cast.team, "agents")["clerk"] == agent


def test_a_draft_is_not_saved(cast, with_secrets):
    draft = draft_entry(cast.admin, "models", MODEL | {"model": "next"}, as_operator=False)
    assert (draft.model, draft.api_key) == ("next", "hunter2")
    assert LanguageModel.objects.get().model == "m"


@pytest.mark.parametrize(
    ("key", "entry", "field", "value"),
    [
        ("models", MODEL, "base_url", "http://127.0.0.1:8080/v1"),
        ("models", MODEL, "api_key_env", "MAIN_KEY"),
        ("models", MODEL, "allow_private", True),
        ("tools", TOOL, "url", "http://localhost:9000"),
        ("tools", TOOL, "bearer_token_env", "MAIN_KEY"),
    ],
)
def test_some_values_are_for_the_operator_alone(cast, key, entry, field, value):
    assert refused_fields(cast.admin, key, entry | {field: value}) == [field]
    assert save_entry(cast.admin, key, entry | {field: value}, as_operator=True).changes


def test_an_admin_may_edit_the_operators_entry_but_not_redirect_it(cast):
    apply(ACME)
    main = stored_entries(cast.team, "models")["main"]
    save_entry(cast.admin, "models", main | {"temperature": 1}, as_operator=False)
    row = LanguageModel.objects.get(name="main")
    assert (row.temperature, row.allow_private, row.api_key_env) == (1, True, "MAIN_KEY")

    elsewhere = main | {"base_url": "https://b.example"}
    assert refused_fields(cast.admin, "models", elsewhere) == ["api_key_env"]
    assert refused_fields(cast.admin, "models", main | {"api_key_env": "HOME"}) == ["api_key_env"]
    save_entry(cast.admin, "models", elsewhere | {"api_key_env": ""}, as_operator=False)
    assert not LanguageModel.objects.get(name="main").allow_private


def test_an_admins_address_gains_no_trust_by_passing_through_a_file(with_secrets):
    apply(FILE)
    apply(exported().replace("team: acme", "team: globex"))
    assert [row.allow_private for row in HttpTool.objects.all()] == [False, False]
    apply(FILE.replace("name: refund", "name: refund, allow_private: true"))
    assert HttpTool.objects.get(team__name="acme").allow_private


@pytest.mark.both_databases
def test_a_stored_secret_survives_a_file_and_is_never_exported(with_secrets):
    assert apply(FILE).changes == []
    apply(FILE.replace("model: m", "model: next"))
    assert secrets() == ("hunter2", "hunter3")
    assert "hunter" not in exported()


def test_a_stored_secret_does_not_follow_a_new_address(with_secrets):
    lines = printed(FILE.replace("a.example", "b.example"))
    assert secrets() == ("", "")
    assert "    api_key: (stored secret) -> (none)" in lines
    assert "hunter" not in str(lines)


def test_a_variable_takes_the_place_of_a_stored_secret(with_secrets):
    apply(FILE.replace("model: m", "model: m, api_key_env: MAIN_KEY"))
    assert secrets() == ("", "hunter3")


def test_a_secret_can_be_replaced_and_removed(cast, with_secrets):
    outcome = save_entry(cast.admin, "models", MODEL | {"api_key": "hunter4"}, as_operator=False)
    save_entry(cast.admin, "tools", TOOL | {"bearer_token": ""}, as_operator=False)
    assert secrets() == ("hunter4", "")
    assert "hunter" not in repr(outcome)


def test_a_secret_that_would_break_a_header_is_refused(cast):
    assert refused_fields(cast.admin, "models", MODEL | {"api_key": "a\r\nb"}) == ["api_key"]

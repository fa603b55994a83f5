"""Entries through /api/v1/settings."""

import pytest

from agents.models import LanguageModel
from signoff.audit.models import Entry
from signoff.teamfile.sections import sections
from tests.teamfile.files import ACME, apply, exported

ROOT = "/api/v1/settings"
MODEL = {"api": "openai-chat", "base_url": "https://a.example/v1", "model": "m"}


def matching(version):
    return {"headers": {"If-Match": version}}


@pytest.fixture
def admin(cast, api):
    apply(ACME)
    return api(cast.admin)


def test_every_entry_can_be_put_back_as_it_was_read(admin):
    before = exported()
    listed = {key: admin.get(f"{ROOT}/{key}").json()["results"] for key in sections()}
    assert all(listed[key] for key in ("groups", "models", "tools", "agents", "rules"))
    for key, results in listed.items():
        for each in results:
            path = f"{ROOT}/{key}/{each['name']}"
            read = admin.get(path)
            assert admin.put(path, each["entry"], **matching(read["ETag"])).json() == each
    assert exported() == before


def test_a_refusal_lists_every_fault_and_a_likely_mistake_is_a_warning(admin):
    agent = {"model": "mian", "tools": ["refund", "nope"], "deadline": "soon"}
    problem = admin.put(f"{ROOT}/agents/clerk", agent).json()
    assert [fault["field"] for fault in problem["faults"]] == ["model", "tools[1]", "deadline"]
    assert problem["faults"][0]["message"].endswith('Did you mean "main"?')

    saved = admin.put(f"{ROOT}/agents/clerk", {"model": "main", "tools": ["x*"]})
    assert saved.status_code == 201
    assert saved.json()["warnings"] == [{"field": "tools[0]", "message": '"x*" matches no tool.'}]
    assert admin.put(f"{ROOT}/agents/clerk", {"name": "other"}).json()["field"] == "name"
    assert admin.put(f"{ROOT}/agnets/clerk", {}).status_code == 404


def test_a_dry_run_answers_alike_and_leaves_no_trace(admin):
    before = exported(), Entry.objects.count()
    dry = admin.put(f"{ROOT}/models/next?dry_run=true", MODEL)
    assert admin.delete(f"{ROOT}/rules/refunds?dry_run=true").status_code == 204
    assert admin.delete(f"{ROOT}/rules/refunds?dry_run=maybe").status_code == 400
    assert (exported(), Entry.objects.count()) == before
    assert dry.json() == admin.put(f"{ROOT}/models/next", MODEL).json()


@pytest.mark.both_databases
def test_nobody_overwrites_a_change_that_they_have_not_seen(admin):
    path = f"{ROOT}/models/a%2Fb"
    first = admin.put(path, MODEL)["ETag"]
    assert admin.put(path, MODEL).status_code == 200
    assert admin.put(path, MODEL | {"model": "blind"}).status_code == 428
    assert admin.put(path, MODEL | {"api_key": "hunter2"}, **matching(first)).status_code == 200

    assert admin.put(path, MODEL | {"model": "late"}, **matching(first)).status_code == 412
    assert admin.delete(path, **matching(first)).status_code == 412
    assert LanguageModel.objects.get(name="a/b").model == "m"
    assert admin.put(path, MODEL | {"model": "forced"}, **matching("*")).status_code == 200
    assert admin.delete(path).status_code == 204
    assert "removed" in admin.put(path, MODEL, **matching(first)).json()["detail"]


def test_a_secret_can_only_be_written(admin):
    saved = admin.put(f"{ROOT}/models/next", MODEL | {"api_key": "hunter2"})
    assert saved.json()["secrets"] == ["api_key"]
    assert "hunter2" not in saved.text + admin.get(f"{ROOT}/models").text


def test_only_a_superuser_acts_as_the_operator(admin, cast):
    local = MODEL | {"base_url": "http://127.0.0.1:8080/v1", "api_key_env": "HOME"}
    faults = admin.put(f"{ROOT}/models/local2", local).json()["faults"]
    assert [fault["field"] for fault in faults] == ["base_url", "api_key_env"]
    cast.admin.user.is_superuser = True
    cast.admin.user.save()
    assert admin.put(f"{ROOT}/models/local2", local).status_code == 201


def test_what_is_in_use_stays_and_its_user_is_named(admin):
    admin.put(f"{ROOT}/models/backup", MODEL)
    admin.put(f"{ROOT}/models/first", MODEL | {"fallbacks": ["backup"]})
    admin.put(f"{ROOT}/agents/loop", {"model": "first", "subagents": ["loop"]})
    users = {
        "groups/finance": 'the rule "large-refunds"',
        "tools/refund": 'the agent "support"',
        "models/backup": 'the model "first"',
        "models/first": 'the agent "loop"',
    }
    for path, user in users.items():
        refusal = admin.delete(f"{ROOT}/{path}")
        assert (refusal.status_code, user in refusal.json()["detail"]) == (409, True), path

    for path in ("agents/loop", "models/first", "models/backup"):
        assert [admin.delete(f"{ROOT}/{path}").status_code for _ in range(2)] == [204, 404]
    removals = Entry.objects.filter(type="config.removed")
    assert [entry.actor_name for entry in removals] == ["admin"] * 3

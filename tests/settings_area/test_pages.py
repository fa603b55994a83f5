"""The list, the form and the confirmation that every section gets."""

from urllib.parse import quote

import pytest

from agents.models import Agent, HttpTool, LanguageModel
from signoff.teamfile.entries import save_entry, stored_entries
from signoff.teamfile.sections import sections
from signoff.teamsettings.controls import controls_of
from tests.settings_area.forms import Form
from tests.teamfile.files import ACME, apply, exported
from tests.web.reading import Html, read

AWKWARD = """
    team: acme
    models:
      - {name: z, api: demo}
      - {name: y, api: anthropic, model: m, allow_private: false}
      - name: "../<b>x</b>?a&b"
        api: openai-chat
        model: m
        fallbacks: [z, y]
        temperature: 0
        strict_roles: true
        prices: {input: 0, output: 0.000001}
        timeout: 90m
    agents:
      - name: new
        model: z
        instructions: "\\n  Two lines,\\n</textarea><b>indented</b>\\n"
        tools: [write_file, "ref*", ask_user]
        subagents: [support, new]
        required_tool: ask_user
    rules:
      - {name: lines, tool: "*", when: "args.a > 1\\n&& args.b < 2", effect: deny}
      - name: everything
        tool: write_file
        effect: ask
        agent: "sup*"
        groups: [finance]
        origin: [task, user]
        path: ["z/", "!z/a b", "*.env"]
        profile: careful
        after_untrusted: true
        approvers: {users: [teammate, admin], count: 2}
        remind_every: 1h
        escalate: {after: 2h, to: finance}
    profiles: [careful]
    channels: [{name: chat, url_env: CHAT_URL, groups: [finance], include_arguments: true}]
    schedules:
      - {name: s, owner: owner, agent: new, prompt: "<b>a\\nb\\n", cron: "@daily", keep_for: 1d}
    triggers: [{name: t, owner: owner, agent: new, prompt: Go., secret_env: T, channels: chat}]
    budgets:
      - {name: each, per: day, user: "*", cost: 0.5, tokens: 2M}
      - {name: one, per: turn, user: owner, agent: support, cost: 1000}
    pauses: [{name: "ref*", paused: false}, {name: refund, reason: "<b>Why</b>"}]
"""


@pytest.fixture
def admin(cast, signed_in):
    apply(ACME)
    return signed_in(cast.admin)


def edit(client, key, name):
    return Form(client, f"/settings/{key}/edit?name={quote(name, safe='')}")


def test_the_navigation_leads_to_the_records_and_back(admin):
    for path in ("/settings", "/audit", "/notifications"):
        sidebar = Html(admin.get(path).text.partition("settings-places")[2].partition("</div>")[0])
        assert {"/audit", "/notifications", "/settings/rules"} <= set(sidebar.values("href"))


def test_entries_that_name_someone_who_has_left_can_still_be_saved(admin, cast):
    apply(AWKWARD)
    cast.teammate.delete()
    cast.owner.delete()
    before = exported()

    for key, name in [("rules", "everything"), ("budgets", "one")]:
        assert edit(admin, key, name).post().status_code == 302

    assert exported() == before


def test_layouts_name_only_fields_that_exist():
    for section in sections().values():
        layout, controls = section.layout, controls_of(section.spec, {})
        paths = {each.name for top in controls for each in (top, *top.children)}
        assert {name for part in layout.parts for name in part.fields} <= paths
        assert set(layout.looks) <= paths


@pytest.mark.parametrize("operator", [False, True])
def test_saving_an_untouched_form_changes_nothing(admin, cast, operator):
    cast.admin.user.is_superuser = operator
    cast.admin.user.save()
    apply(AWKWARD)
    before = exported()
    for key in sections():
        assert "b" not in read(admin, f"/settings/{key}").tags
        assert "name" in Form(admin, f"/settings/{key}/new").values
        for name in stored_entries(cast.team, key):
            form = edit(admin, key, name)
            assert "b" not in Html(form.source).tags
            assert form.post().status_code == 302, (key, name)
    assert exported() == before


def test_all_faults_stand_beside_their_fields_and_nothing_typed_is_lost(admin):
    typed = {
        "name": ["look up"],
        "description": ["Finds\r\nan order."],
        "url": ["https://a.example/find"],
        "parameters": ['{"type": "object",}'],
        "timeout": ["soon"],
        "repeatable": ["yes"],
    }
    again = Form(admin, "/settings/tools/new").refused(typed)
    assert again.invalid == {"name", "parameters", "timeout"}
    assert {name: again.values[name] for name in typed} == typed

    mended = {"name": "find", "timeout": "1 minute"}
    assert again.refused(mended).invalid == {"parameters"}
    schema = '{"properties": {"id": {"type": "text"}}}'
    assert "properties.id.type: " in again.refused(mended | {"parameters": schema}).text
    assert "exists already" in again.refused(mended | {"name": "refund", "parameters": ""}).text
    assert not HttpTool.objects.filter(url__contains="find").exists()

    assert again.post(mended | {"parameters": ""}).url == "/settings/tools"
    tool = HttpTool.objects.get(name="find")
    assert (tool.description, tool.timeout_seconds, tool.repeatable) == (
        "Finds\nan order.",
        60,
        True,
    )


def test_lists_whose_order_matters_can_be_reordered(admin, cast):
    apply(AWKWARD)
    edit(admin, "rules", "everything").post({"path": "!z/a b\r\nz/"})
    edit(admin, "models", "../<b>x</b>?a&b").post({"fallbacks": ["y", "", "z"]})
    assert stored_entries(cast.team, "rules")["everything"]["path"] == ["!z/a b", "z/"]
    assert LanguageModel.objects.get(name__contains="<b>").fallbacks == ["y", "z"]


def test_a_nested_fault_opens_its_fold(admin):
    again = edit(admin, "models", "main").refused({"prices.input": "$3"})
    assert again.invalid == {"prices.output"}
    folds = ["open" in found for tag, found in Html(again.source).elements if tag == "details"]
    assert folds == [True, False, False, False]


def test_a_warning_shows_after_saving_in_the_list_and_in_the_form(admin):
    changes = {"name": "clerk", "model": "main", "tools": ["refund", " crm_*\r\n\r\n"]}
    page = Form(admin, "/settings/agents/new").post(changes, follow=True)
    assert Agent.objects.get(name="clerk").tools == ["refund", "crm_*"]
    warning = '"crm_*" matches no tool.'
    assert Html(page.text).text.count(warning) == 2
    assert warning in read(admin, "/settings/agents").text
    assert warning in edit(admin, "agents", "clerk").text


def test_a_secret_is_kept_replaced_or_removed_and_never_shown(admin):
    def key_after(changes):
        form = edit(admin, "models", "paid")
        assert "hunter" not in form.source + form.refused(changes | {"timeout": "x"}).source
        form.post(changes)
        return LanguageModel.objects.get(name="paid").api_key

    typed = {"name": "paid", "api": "anthropic", "model": "m", "api_key": "hunter2"}
    Form(admin, "/settings/models/new").post(typed)
    assert key_after({"model": "next"}) == "hunter2"
    assert key_after({"api_key": "hunter3"}) == "hunter3"
    assert key_after({"api_key:clear": "on"}) == ""


def test_a_second_admin_is_shown_the_change_that_they_would_overwrite(admin, cast):
    form = edit(admin, "rules", "refunds")
    theirs = {"name": "refunds", "tool": "refund", "effect": "deny"}
    save_entry(cast.admin, "rules", theirs, as_operator=False)

    again = form.refused({"when": "args.amount < 5"}, 412)
    assert "Effect: deny" in again.text
    assert stored_entries(cast.team, "rules")["refunds"] == theirs
    assert again.post().status_code == 302
    assert stored_entries(cast.team, "rules")["refunds"]["when"] == "args.amount < 5"

    form = edit(admin, "rules", "refunds")
    Form(admin, "/settings/rules/remove?name=refunds").post()
    again = form.refused({}, 412)
    assert "refunds" not in stored_entries(cast.team, "rules")
    again.post()
    assert "refunds" in stored_entries(cast.team, "rules")


def test_the_confirmation_links_to_what_still_uses_the_entry(admin):
    path = "/settings/groups/remove?name=finance"
    assert "/settings/rules/edit?name=large-refunds" in read(admin, path).values("href")
    assert Form(admin, path).post().status_code == 409


def test_the_only_model_is_chosen_already_but_not_the_only_group(cast, signed_in):
    apply("{team: acme, groups: [finance], models: [{name: only, api: demo}]}")
    admin = signed_in(cast.admin)
    assert Form(admin, "/settings/agents/new").values["model"] == ["only"]
    rule = Form(admin, "/settings/rules/new").values
    assert ["finance"] not in rule.values()

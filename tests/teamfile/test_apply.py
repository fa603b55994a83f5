from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Barrier

import pytest

from agents.models import Agent, HttpTool, LanguageModel
from approvals.models import Rule
from signoff.accounts.models import Group, Team
from tests.teamfile.files import (
    ACME,
    apply,
    edited,
    exported,
    faults,
    printed,
    staff_finance,
    warnings,
)

pytestmark = pytest.mark.usefixtures("database")

UNCHANGED = ["No changes: team acme already matches the file."]


@pytest.mark.both_databases
def test_a_file_creates_the_team_and_all_that_it_declares():
    assert printed(ACME) == [
        "+ team acme",
        "+ group finance",
        "+ model main",
        "+ model spare",
        "+ tool refund",
        "+ agent support",
        "+ agent researcher",
        "+ rule refunds",
        "+ rule large-refunds",
        "Team acme: 9 created.",
    ]
    main, spare = LanguageModel.objects.order_by("name")
    assert (main.api_key_env, main.fallbacks, main.allow_private) == ("MAIN_KEY", ["spare"], True)
    assert (spare.base_url, spare.cached_price) == ("https://api.anthropic.com", Decimal("0.3"))
    assert list(HttpTool.objects.get().parameters["properties"]) == ["order", "amount"]
    support = Agent.objects.get(name="support")
    assert (support.model, support.subagents, support.max_rounds) == (main, ["researcher"], 50)
    assert support.instructions == "You handle refund requests.\nBe brief.\n"
    rule = Rule.objects.get(name="large-refunds")
    assert (rule.approver_group, rule.approver_count) == ("finance", 2)
    assert (rule.exclude_requester, rule.expires_after_seconds) == (True, 14_400)


@pytest.mark.both_databases
def test_applying_twice_writes_nothing_and_says_so():
    apply(ACME)
    revision = Team.objects.get().revision
    assert printed(ACME) == UNCHANGED
    assert Team.objects.get().revision == revision


def test_an_update_names_each_field_and_reaches_running_turns():
    apply(ACME)
    revision = Team.objects.get().revision
    file = edited("expires_after: 4h", "expires_after: 90 min", edited("    max_rounds: 50\n", ""))
    assert printed(file) == [
        "~ agent support",
        "    max_rounds: 50 -> (none)",
        "~ rule large-refunds",
        "    expires_after: 4h -> 1h30m",
        "Team acme: 2 updated.",
    ]
    assert Team.objects.get().revision > revision


def test_a_new_order_of_a_schemas_keys_is_a_change():
    apply(ACME)
    order, amount = "order: {type: string}", "amount: {type: number}"
    apply(edited(f"{order}, {amount}", f"{amount}, {order}"))
    assert list(HttpTool.objects.get().parameters["properties"]) == ["amount", "order"]


def test_a_dry_run_shows_the_same_changes_and_saves_none():
    dry = printed(ACME, dry_run=True)
    assert not Team.objects.exists()
    assert dry[-1] == "Dry run, so nothing was saved. Team acme would have 9 created."
    assert dry[:-1] == printed(ACME)[:-1]


def test_one_fault_keeps_every_other_change_out():
    assert faults(edited("effect: ask", "effect: aks"))
    assert not Team.objects.exists()
    apply(ACME)
    before = exported()
    assert faults(edited("some-model", "new-model", edited("effect: ask", "effect: aks")))
    assert exported() == before


def test_a_file_may_lean_on_what_is_stored_unless_it_prunes():
    apply(ACME)
    file = """\
        team: acme
        agents:
          - {name: clerk, model: main, tools: [refund], subagents: [support, clerk]}
    """.rstrip()
    assert printed(file) == ["+ agent clerk", "Team acme: 1 created."]
    found = faults(file, prune=True)
    assert [field for _, field, _ in found] == [
        "agents[0].model",
        "agents[0].tools[0]",
        "agents[0].subagents[0]",
    ]
    assert all("--prune would remove" in message for _, _, message in found)


@pytest.mark.both_databases
def test_pruning_retires_agents_and_leaves_groups_and_other_teams():
    apply(ACME)
    apply(edited("team: acme", "team: globex"))
    other, support = exported("globex"), Agent.objects.get(team__name="acme", name="support")

    assert printed("team: acme", prune=True)[-1] == "Team acme: 7 removed."
    assert exported() == "team: acme\n\ngroups: [finance]\n"
    assert exported("globex") == other
    support.refresh_from_db()
    assert support.retired
    assert printed("team: acme", prune=True) == UNCHANGED

    assert "+ agent support" in printed(ACME)
    support.refresh_from_db()
    assert (support.retired, support.model.name) == (False, "main")


def test_neither_a_retired_agent_nor_another_teams_can_be_named():
    apply(ACME)
    apply("team: acme", prune=True)
    apply(edited("team: acme", "team: globex"))
    file = "{team: acme, models: [{name: m, api: demo}], agents: [{name: a, model: m, %s}]}"
    assert faults(file % "subagents: support") == [
        (1, "agents[0].subagents[0]", 'There is no agent "support".')
    ]


def test_likely_mistakes_are_saved_with_a_warning():
    staff_finance()
    assert warnings(ACME) == []
    file = edited('"read_*"', '"tracker__*", delegate', edited("args.amount", "args.amout"))
    file = edited("acme", "acmee", edited("refund, effect", "refnud, effect", file))
    assert warnings(file) == [
        (1, "team", 'This team is new. Did you mean "acme"?'),
        (31, "agents[1].tools[0]", '"tracker__*" matches no tool.'),
        (31, "agents[1].tools[1]", "This has no effect until the agent has subagents."),
        (33, "rules[0].tool", '"refnud" matches no tool. Did you mean "refund"?'),
        (36, "rules[1].when", 'The tool "refund" has no argument "amout". Did you mean "amount"?'),
        (
            38,
            "rules[1].approvers",
            "Nobody could satisfy this: it needs 2 approvals from finance other than the "
            "requester, and nobody can give one.",
        ),
    ]
    assert Rule.objects.filter(tool="refnud").exists()


@pytest.mark.both_databases
@pytest.mark.parametrize("team_exists", [False, True])
def test_of_two_applies_at_once_one_does_the_work(team_exists):
    if team_exists:
        apply("team: acme")
    together = Barrier(2)

    def run(_):
        together.wait()
        return printed(ACME)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, range(2))).count(UNCHANGED) == 1
    assert (Group.objects.count(), Agent.objects.count()) == (1, 2)


def test_a_misspelt_team_is_named_before_what_it_seems_to_lack():
    apply(ACME)
    assert faults("team: Acme\nagents: [{name: a, model: main}]") == [
        (1, "team", 'This team is new. Did you mean "acme"?'),
        (2, "agents[0].model", 'There is no model "main".'),
    ]


def test_pasted_typography_in_a_rules_pattern_is_warned_of():
    found = warnings(
        """\
        team: acme
        rules:
          - {name: a, tool: shell, effect: deny, command: ["git\xa0push*", "rm \u2013r *", ls -l]}
          - {name: b, tool: read_file, effect: deny, path: [\u201csecrets/\u201d, résumés/]}
        """
    )
    assert [
        (field, message.partition(" holds ")[2].split(",")[0]) for _, field, message in found
    ] == [
        ("rules[0].command", "U+00A0 NO-BREAK SPACE"),
        ("rules[0].command", "U+2013 EN DASH"),
        ("rules[1].path", "U+201C LEFT DOUBLE QUOTATION MARK"),
    ]

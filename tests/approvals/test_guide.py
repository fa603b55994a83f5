"""docs/policy.md, example by example, and what is said about a wrong rule or budget."""

import json
import re
from pathlib import Path

import pytest

from agents.toolbox import tools_of_team
from approvals.config.conditions import FUNCTIONS, check_condition
from approvals.models import Budget, Terms
from approvals.policy.book import read_book
from approvals.policy.conditions import compile_condition, holds
from approvals.policy.matching import Facts
from approvals.policy.ruling import rule_on
from signoff.accounts.members import add_member
from signoff.accounts.models import Team
from signoff.teamfile.sections import sections
from tests.teamfile.files import apply, exported, faults, staff_finance, warnings

GUIDE = (Path(__file__).parents[2] / "docs/policy.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```\n\n((?:\|.*?\n)*)", GUIDE, re.DOTALL)
ROW = re.compile(r"\| `(\w+) (.*?)` \|(.*?)\| (.*?) \|")
TEAM = """\
team: acme
groups: [managers]
models: [{name: main, api: anthropic, model: m, prices: {input: 1, output: 5}}]
tools:
  - {name: refund, url: "https://shop.example/refund"}
  - {name: send_email, url: "https://shop.example/mail"}
  - {name: read_ticket, url: "https://shop.example/ticket", read_only: true, untrusted: true}
agents: [{name: support, model: main}, {name: researcher, model: main}]
"""


@pytest.fixture
def team(database):
    staff_finance()
    add_member("ada", "acme")
    return Team.objects.get()


def verdict(team, tool, arguments, situation):
    pairs = (part.split(": ") for part in filter(None, situation.strip().split("; ")))
    given = {key: value.split(", ") for key, value in pairs}
    facts = Facts(
        tool=tools_of_team(team.id)[tool],
        arguments=json.loads(arguments.replace(r"\|", "|")),
        agent_path=given.pop("agents", ["support"]),
        groups=given.pop("groups", []),
        origin=given.pop("origin", ["user"])[0],
        profile=given.pop("profile", [""])[0],
        untrusted=given.pop("untrusted", []),
    )
    assert not given
    ruling = rule_on(read_book(team.id), facts)
    needs = sorted(terms.description for terms in ruling.terms or [Terms()])
    return ", and ".join(needs) if ruling.effect == "ask" else ruling.effect


def test_every_example_applies_cleanly_and_does_what_its_table_says(team):
    checked = 0
    for example, table in EXAMPLES:
        assert apply(TEAM + example, prune=True).warnings == [], example
        for *case, expected in ROW.findall(table):
            assert verdict(team, *case) == expected, case
            checked += 1
    assert len(EXAMPLES) == GUIDE.count("```yaml")
    assert checked == len(re.findall(r"^\| `\w+ \{", GUIDE, re.MULTILINE))


def with_rule(fields):
    return TEAM + f"rules: [{{name: r, tool: refund, {fields}}}]"


def with_budget(fields):
    return TEAM + f"budgets: [{{name: b, {fields}}}]"


def test_a_wrong_rule_or_budget_is_refused_with_its_place(team):
    cases = {
        with_rule("effect: deny, groups: [financ]"): ("groups[0]", 'Did you mean "finance"?'),
        with_rule("effect: deny, agent: suport"): ("agent", 'Did you mean "support"?'),
        with_rule("effect: deny, origin: users"): ("origin[0]", 'Did you mean "user"?'),
        with_rule("effect: deny, path: ../x"): ("path[0]", "would match nothing"),
        with_rule(r"effect: deny, path: 'a\b'"): ("path[0]", "forward slashes"),
        with_rule("effect: deny, profile: readonly"): ("profile", 'Did you mean "read-only"?'),
        with_rule("effect: allow, profile: read-only"): ("profile", "only make a session stricter"),
        with_rule("effect: allow, after_untrusted: yes"): ("after_untrusted", "stricter"),
        with_rule("effect: ask, approvers: {users: [anne]}"): ("approvers.users[0]", '"ann"?'),
        with_rule("effect: ask, approvers: {users: []}"): ("approvers.users", "Name the users"),
        with_rule("effect: ask, escalate: {after: 1h, to: x}"): ("escalate.to", "no group"),
        with_rule("effect: deny, remind_every: 1h"): ("remind_every", "Nobody is asked"),
        with_rule("effect: deny, when: \"args.a.startswith('x')\""): ("when", '"startsWith"?'),
        with_rule("effect: deny, when: len(args.a) > 1"): ("when", "no function"),
        with_rule("effect: deny, when: \"args.a.matches('*.com')\""): (
            "when",
            "regular expression",
        ),
        with_rule("effect: ask, approvers: null"): ("approvers", "This is empty"),
        with_rule("effect: allow, when: null"): ("when", "This is empty"),
        with_rule("effect: allow, groups: []"): ("groups", "This is empty"),
        with_rule("effect: deny, path: '!*.md'"): ("path", "only makes exceptions"),
        with_budget("per: week, tokens: 1"): ("per", "turn, day, month"),
        with_budget("per: day"): ("tokens", "Give a limit"),
        with_budget("per: day, cost: 20 EUR"): ("cost", "US dollars"),
        with_budget("per: day, cost: '1,50'"): ("cost", "US dollars"),
        with_budget("per: day, cost: 1, user: bobb"): ("user", '"bob"?'),
        with_budget("per: day, cost: 1, user: bob, agent: support"): ("agent", "or for an agent"),
    }
    for file, (field, words) in cases.items():
        ((line, place, message),) = faults(file)
        assert (line, place.partition(".")[2], words in message) == (9, field, True), message


def test_a_rule_or_budget_that_cannot_work_draws_a_warning(team):
    unpriced = with_budget("per: day, cost: 5").replace(", prices: {input: 1, output: 5}", "")
    cases = {
        with_rule("effect: ask, approvers: managers"): "nobody can give one",
        with_rule("effect: ask, approvers: {group: finance, count: 4}"): "only 3 people",
        with_rule("effect: ask, approvers: {exclude_requester: true}"): "nobody can give one",
        with_rule("effect: ask, approvers: {users: ada, exclude_requester: true}"): "the requester",
        with_rule("effect: ask, expires_after: 1h, remind_every: 2h"): "never happens",
        with_rule("effect: deny, path: '*.env'"): "takes a workspace path",
        with_rule("effect: deny, agent: 'x*'"): "matches no agent",
        TEAM + "pauses: [refnd]": 'Did you mean "refund"?',
        unpriced: 'The price of the model "main" is not known',
    }
    for file, words in cases.items():
        ((_, _, message),) = warnings(file)
        assert words in message


def test_every_function_that_a_condition_may_name_works():
    day = "timestamp('2026-01-02T03:04:05Z')"
    clauses = [
        r"""args.a.matches(r'^\w+$') && args.a.matches("(?i)AB") && args.a.contains('b')""",
        "args.a.startsWith('a') && args.a.endsWith('b') && size(bytes(args.a)) == 2",
        "string(int(double(uint(1)))) == '1' && type(dyn(1)) == int && has(args.a)",
        "[1].exists(x, x in [1]) && duration('1h') > duration('1m') && args.a != \".matches('(')\"",
        *(f"{day}.{name}() >= 0" for name in FUNCTIONS if name.startswith("get")),
    ]
    source = " && ".join(clauses)

    assert holds(check_condition(source), {"a": "ab"})
    assert set(compile_condition(source).functions()) >= FUNCTIONS


def test_a_condition_is_not_judged_where_the_case_of_a_key_would_decide():
    large = "has(args.amount) && args.amount > 100"
    cases = [
        (large, {"Amount": 500}, None),
        (large, {"Amount": 5}, False),
        (large, {"amount": 5, "AMOUNT": 5}, None),
        (large, {"amount": 500, "note": "a", "Note": "b", "extra": {"Amount": 1}}, True),
        ("args.lines.exists(x, has(x.sku))", {"lines": [{"\u017f\u212au": 1}]}, None),
        ("'x-force' in args.headers", {"headers": {"X-Force": "1"}}, None),
        ("args.kind == 'Kind'", {"kind": "Kind"}, True),
    ]

    assert [holds(source, arguments) for source, arguments, _ in cases] == [c[2] for c in cases]


def test_every_section_states_its_bounds_in_the_words_of_json_schema():
    schemas = {key: section.spec.model_json_schema() for key, section in sections().items()}

    assert schemas["rules"]["$defs"]["Approvers"]["properties"]["count"]["maximum"] == 100
    assert not re.findall(r'"(?:[lg][et]|(?:min|max)_length)":', json.dumps(schemas))


def test_money_may_be_written_as_people_write_it(team):
    for text in ("1500.5", "'$1,500.50'", "1500.50 USD", "US$ 1500.5"):
        apply(with_budget(f"per: day, cost: {text}"))
        assert Budget.objects.get().cost == 1500.5


def test_an_export_still_applies_after_a_named_approver_has_left(team):
    apply(with_rule("effect: ask, approvers: {users: ada}"))
    team.member_set.get(user__username="ada").delete()

    outcome = apply(exported())

    assert (outcome.changes, "Nobody could" in outcome.warnings[0].message) == ([], True)

import pytest

from signoff.teamfile.faults import Refused
from tests.teamfile.files import ACME, apply, edited, faults, staff_finance

pytestmark = pytest.mark.usefixtures("database")

MAIN_KEY = "api_key_env: MAIN_KEY"
ROUNDS = "max_rounds: 50"
CONDITION = "args.amount > 100"

# What is replaced and by what; then the line, the field and a part of the message.
MISTAKES = [
    ("team: acme\n", "", 1, "team", "Name the team"),
    ("team: acme", "team: a/b", 1, "team", "cannot name a team"),
    ("rules:", "rule:", 32, "rule", 'Did you mean "rules"?'),
    ("rules:", "widgets: []\nrules:", 32, "widgets", "no field"),
    ("rules:", "mcp:\nrules:", 32, "mcp", "no field"),
    ("effect: allow", "effect: allow, comand: ls", 33, "rules[0].comand", 'mean "command"?'),
    ("model: some-model", "modle: some-model", 7, "models[0].modle", 'mean "model"?'),
    ("    model: some-model\n", "", 4, "models[0].model", "required"),
    ("count: 2", "cuont: 2", 38, "rules[1].approvers.cuont", 'mean "count"?'),
    ("api: openai-chat", "api: openai", 5, "models[0].api", 'mean "openai-chat"?'),
    ("effect: ask", "effect: aks", 37, "rules[1].effect", 'mean "ask"?'),
    ("[spare]", "[spar]", 10, "models[0].fallbacks[0]", 'mean "spare"?'),
    ("[spare]", "[main]", 10, "models[0].fallbacks", "its own fallback"),
    ("    model: main", "    model: Main", 24, "agents[0].model", 'mean "main"?'),
    (ROUNDS, "summary_model: mian", 30, "agents[0].summary_model", 'mean "main"?'),
    ("read_file,", "readfile,", 28, "agents[0].tools[1]", 'mean "read_file"?'),
    ("[researcher]", "[research]", 29, "agents[0].subagents[0]", 'mean "researcher"?'),
    (ROUNDS, "required_tool: refnud", 30, "agents[0].required_tool", 'mean "refund"?'),
    (ROUNDS, "required_tool: write_file", 30, "agents[0].required_tool", "never call"),
    ("subagents: [researcher]", "required_tool: delegate", 29, "agents[0].required_tool", "subag"),
    ("some-model", '" "', 7, "models[0].model", "not be empty"),
    ("group: finance", "group: finanse", 38, "rules[1].approvers.group", 'mean "finance"?'),
    ("group: finance", "group: legal", 38, "rules[1].approvers.group", "signoff user add"),
    ("group: finance", "group: ", 38, "rules[1].approvers.group", "Name the group"),
    ("effect: allow", "effect: allow, approvers: finance", 33, "rules[0].approvers", "Nobody"),
    ("effect: allow", "effect: deny, expires_after: 1h", 33, "rules[0].expires_after", "Nobody"),
    (CONDITION, "args.amount = 100", 36, "rules[1].when", "at column 13"),
    (CONDITION, "amount > 100", 36, "rules[1].when", "args.NAME"),
    (CONDITION, "1+" * 1001 + "1", 36, "rules[1].when", "at most 2000 characters"),
    ("4h", "4 horus", 39, "rules[1].expires_after", "not a duration"),
    ("count: 2", "count: 0", 38, "rules[1].approvers.count", "at least 1"),
    ("128000", "128.000", 9, "models[0].context_window", "ambiguous"),
    ("128000", "99999999999", 9, "models[0].context_window", "at most 1,000,000,000"),
    (ROUNDS, "max_rounds: many", 30, "agents[0].max_rounds", "not a count"),
    ("0.5", "nan", 14, "models[1].temperature", "finite"),
    ("0.5", "3", 14, "models[1].temperature", "at most 2"),
    ("input: 3, ", "", 15, "models[1].prices.input", "required"),
    ("repeatable: false", "repeatable: maybe", 21, "tools[0].repeatable", "true or false"),
    ("http://127.0.0.1:9000", "127.0.0.1:9000", 19, "tools[0].url", "http://"),
    ("127.0.0.1:9000", "127.0.0.1:90000", 19, "tools[0].url", "http://"),
    ("type: number", "type: nubmer", 20, "tools[0].parameters.properties.amount.type", 'mean "n'),
    ("type: object", "type: array", 20, "tools[0].parameters.type", "type: object"),
    ("required: [amount]", "required: amount", 20, "tools[0].parameters", "required:"),
    ("type: number", "maximum: 1e999", 20, "tools[0].parameters.properties.amount.maximum", "lar"),
    ("tools:\n", "tools:\n  - {name: read_file, url: 'http://a'}\n", 17, "tools[0].name", "built"),
    ("tools:\n", "tools:\n  - {name: get order, url: 'http://a'}\n", 17, "tools[0].name", "call"),
    ("name: refunds", "name: large-refunds", 34, "rules[1].name", "declared on line 33"),
    (ROUNDS, "model: spare", 30, "agents[0].model", "already set on line 24"),
    ("name: refunds", f"name: {'x' * 65}", 33, "rules[0].name", "1 to 64"),
    ("model: some-model", "model: [a]", 7, "models[0].model", "Must be text"),
    ("rules:\n", "rules:\n  -\n", 33, "rules[0]", "Must be a mapping"),
    ("tools:\n  - name", "tools:\n    name", 16, "tools", "Must be a list"),
]


@pytest.mark.parametrize(
    ("old", "new", "line", "field", "words"), MISTAKES, ids=[case[3] for case in MISTAKES]
)
def test_a_mistake_is_named_with_its_line_and_field(old, new, line, field, words):
    found = faults(edited(old, new))
    assert found[0][:2] == (line, field)
    assert words in found[0][2]
    assert len(found) == 1 or field == "tools"  # Without the section, its tool is unknown too.


def test_every_fault_is_listed_at_once_from_the_top_down():
    file = edited("effect: ask", "effect: aks", edited("    model: main", "    model: mian"))
    with pytest.raises(Refused) as refusal:
        apply(edited(ROUNDS, "max_round: 50", file))
    assert str(refusal.value).splitlines() == [
        "team.yaml has 3 faults, so nothing was changed.",
        'team.yaml, line 24: agents[0].model: There is no model "mian". Did you mean "main"?',
        'team.yaml, line 30: agents[0].max_round: There is no field "max_round" here. '
        'Did you mean "max_rounds"?',
        'team.yaml, line 37: rules[1].effect: "aks" is not one of: allow, ask, deny. '
        'Did you mean "ask"?',
    ]


def test_the_list_of_faults_has_an_end():
    with pytest.raises(Refused) as refusal:
        apply(ACME + "".join(f"key{n}: 1\n" for n in range(150)))
    assert str(refusal.value).splitlines()[101:] == ["… and 50 more."]


def test_a_message_carries_no_escape_to_the_terminal():
    with pytest.raises(Refused) as refusal:
        apply('team: acme\n"\\e[2J": 1')
    assert "\x1b" not in str(refusal.value)
    assert r"\x1b[2J" in str(refusal.value)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (MAIN_KEY, "api_key: sk-hunter2", "api_key_env"),
        (MAIN_KEY, "apikey: sk-hunter2", "api_key_env"),
        ("repeatable: false", "bearer_token: hunter2", "bearer_token_env"),
        (MAIN_KEY, "api_key_env: sk-hunter2", "not hold the secret"),
        (MAIN_KEY, "api_key_env: gsk_hunter2Abcdefghijklmnopqrstu", "not hold the secret"),
        ("127.0.0.1:9000", "me:hunter2@127.0.0.1:9000", "password"),
        (MAIN_KEY, "api_key: hunter2: oops", "in quotes"),
    ],
)
def test_a_secret_in_the_file_is_refused_and_not_repeated(old, new, words):
    with pytest.raises(Refused, match=words) as refusal:
        apply(edited(old, new))
    assert "hunter2" not in str(refusal.value)


def test_a_condition_may_bind_variables_of_its_own():
    condition = "true && [args.order].all(part, type(part) == string)"
    staff_finance()
    assert apply(edited(CONDITION, condition)).warnings == []

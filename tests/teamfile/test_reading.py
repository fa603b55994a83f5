import json
from dataclasses import replace

import pytest
from ruamel.yaml import YAML

from agents.models import Agent, HttpTool, LanguageModel
from approvals.models import Rule
from tests.teamfile.files import ACME, apply, edited, faults, staff_finance, warnings

pytestmark = pytest.mark.usefixtures("database")

DATA = YAML(typ="safe").load(ACME)
SAME_FILES = {
    "byte-order mark": ACME.encode("utf-8-sig"),
    "CRLF": ACME.replace("\n", "\r\n").encode(),
    "CR": ACME.replace("\n", "\r").encode(),
    "UTF-16 from PowerShell": ACME.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": ACME.encode("utf-16-be"),
    "Windows-1252": ACME.encode("cp1252"),
    "JSON": json.dumps(DATA, separators=(",", ":")),
    "JSON with tabs": json.dumps(DATA, indent="\t"),
    "document markers": f"---\n{ACME}---\n",
    "tabs that do not indent": edited("MAIN_KEY #", "MAIN_KEY\t#", edited(": 4h", ":\t4h\t\n\t")),
    "128k": edited("128000", "128K"),
    "thousands": edited("128000", "128,000"),
    "quoted numbers": edited("count: 2", 'count: "2"'),
    "yes and no": edited("false", "No", edited("true", "yes")),
    "capitals": edited("effect: ask", "effect: Ask"),
    "a duration in words": edited("4h", "4 hours"),
    "a last slash": edited("8080/v1", "8080/v1/"),
    "a shell's variable": edited("MAIN_KEY", "${MAIN_KEY}"),
    "dollars": edited("output: 15", "output: $15.00"),
    "one name for a list": edited("[researcher]", "researcher", edited("[finance]", "finance")),
    "nulls": edited("temperature", "fallbacks:\n    timeout: null\n    temperature"),
    "a schema without its type": edited("type: object, ", ""),
    "a merge": edited(
        "name: large-refunds\n    tool: refund",
        "<<: *base\n    name: large-refunds",
        edited("{name: refunds", "&base {name: refunds"),
    ),
}


@pytest.mark.parametrize("file", SAME_FILES.values(), ids=SAME_FILES)
def test_a_file_means_the_same_however_it_was_saved_or_typed(file):
    apply(file if isinstance(file, bytes) else file.encode())
    assert apply(ACME).changes == []


def test_a_guessed_encoding_is_pointed_out():
    staff_finance()
    [(line, _, message)] = warnings(ACME.encode("cp1252"))
    assert line == 18
    assert "Windows-1252" in message


def test_lines_are_counted_alike_with_any_line_end():
    file = edited("effect: ask", "effect: aks")
    assert faults(file.replace("\n", "\r\n").encode("utf-16")) == faults(file)


def test_unquoted_text_stays_as_it_was_typed():
    apply("""
        team: 2024
        models: [{name: no, api: anthropic, model: 4.10}]
        agents: [{name: 007, model: no, instructions: 2024-01-02, description: 1:30}]
        rules: [{name: on, tool: "*", when: true, effect: deny}]
        tools:
    """)
    model, agent, rule = LanguageModel.objects.get(), Agent.objects.get(), Rule.objects.get()
    assert (model.team.name, model.name, model.model) == ("2024", "no", "4.10")
    assert (agent.name, agent.instructions, agent.description) == ("007", "2024-01-02", "1:30")
    assert (rule.name, rule.when) == ("on", "true")


def test_a_schema_holds_only_what_json_can():
    apply("""
        team: acme
        tools:
          - {name: bare, url: "https://example.com"}
          - name: book
            url: https://example.com
            parameters:
              type: object
              additionalProperties: False
              properties:
                404: {type: [string, null], default: 2024-01-02}
                on: {enum: [NO, 007, 7, "7", 1.5, .inf, null, "\\ud83d\\ude00"]}
    """)
    assert HttpTool.objects.get(name="bare").parameters == {"type": "object", "properties": {}}
    assert HttpTool.objects.get(name="book").parameters == {
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "404": {"type": ["string", "null"], "default": "2024-01-02"},
            "on": {"enum": ["NO", "007", 7, "7", 1.5, ".inf", None, "😀"]},
        },
    }


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
UNREADABLE = {
    "empty": (b"", 1, "empty"),
    "only comments": ("# Nothing yet\n---\n", 1, "empty"),
    "a list": ("- team: acme", 1, "is a mapping"),
    "two documents": ("team: a\n---\nteam: b\n", 3, "second document"),
    "indented by a tab": (edited("    api: anthropic", "\tapi: anthropic"), 12, "with spaces"),
    "no-break spaces": (edited("    api: anthropic", "\xa0\xa0api: anthropic"), 12, "no-break"),
    "a no-break space, far above": ("team:\xa0acme\n\n\ngroups: [a]\n", 1, "no-break"),
    "a no-break space": (edited("team: acme", "team:\xa0acme"), 1, "no-break"),
    "a Markdown fence": (f"```yaml\n{ACME}```", 1, "fence"),
    "a comment in JSON": ('{\n  // Ours\n  "team": "acme"\n}', 2, "comment"),
    "a colon in text": (edited("Refund an", "Note: refund an"), 18, "in quotes"),
    "an open quote": (edited("4h", '"4h'), 39, "not valid YAML"),
    "a missing colon": (edited("api: anthropic", "api anthropic"), 12, "not valid YAML"),
    "a bare star": (edited("    tool: refund", "    tool: *"), 35, "in quotes"),
    "a bare glob": (edited("    tool: refund", "    tool: *_file"), 35, "in quotes"),
    "a bare negation": (edited("args.amount > 100", "!args.small"), 36, "in quotes"),
    "a Python tag": ("team: !!python/name:os.getcwd", 1, "tag"),
    "a template's braces": ("team: {{ name }}", 1, "in quotes"),
    "an escape out of range": ('team: "\\UFFFFFFFF"', 1, "out of range"),
    "a control character": ("team: a\nmodels: \x07", 2, "U+0007"),
    "mixed encodings": ("team: é\n".encode() + b"groups: [\xe9]", 2, "UTF-8"),
    "an alias of itself": ("team: &a [*a]", 1, "no anchor"),
    "an alias bomb": (BOMB, 18, "SIGNOFF_LIMIT_TEAM_FILE_BYTES"),
    "deep nesting": ("[" * 100_000, 1, "SIGNOFF_LIMIT_NESTING"),
    "deep nesting by aliases": (TOWER, 64, "SIGNOFF_LIMIT_NESTING"),
}


@pytest.mark.parametrize(("file", "line", "words"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_file_is_refused_with_the_line_and_the_cause(file, line, words):
    [(found_line, _, message)] = faults(file)
    assert words in message
    assert found_line == line


def test_the_size_limit_is_exact(settings):
    settings.LIMITS = replace(settings.LIMITS, team_file_bytes=len(ACME.encode()))
    assert apply(ACME).changes
    assert "SIGNOFF_LIMIT_TEAM_FILE_BYTES" in faults(ACME + "#")[0][2]

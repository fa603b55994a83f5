import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agents.models import Agent, HttpTool, LanguageModel
from approvals.models import Budget, Pause, Rule
from signoff.teamfile.entries import save_entry
from signoff.teamfile.sections import sections
from tests.teamfile.files import ACME, apply, exported, staff_finance

MANUAL = (Path(__file__).parents[2] / "docs/team-file.md").read_text(encoding="utf-8")

# In the form that export prints, with no field at its default.
EVERYTHING = """\
team: acme

groups: [finance, "no"]

folders:
  - name: reports
    description: Monthly figures.
    readers: ["no"]
    writers: [finance]
    everyone: read

models:
  - name: demo
    api: demo
    model: scripted
  - name: main
    api: openai-responses
    base_url: https://api.openai.com/v1
    allow_private: false
    model: "4.10"
    api_key_env: MAIN_KEY
    context_window: 32000
    fallbacks: [demo]
    vision: false
    temperature: 0.0
    max_output_tokens: 1000
    reasoning_effort: high
    replay_reasoning: true
    strict_roles: true
    native_schema: true
    prices:
      input: 1.25
      output: 10.0
      cached: 0.0
    first_token_timeout: 1m
    progress_timeout: 30s
    timeout: 1h30m

tools:
  - name: refund
    description: Refund an order.
    url: http://127.0.0.1:9000/refund
    bearer_token_env: SHOP_TOKEN
    parameters:
      type: object
      required: [amount]
    repeatable: true
    parallel: true
    read_only: true
    untrusted: true
    timeout: 10s

mcp_servers:
  - name: tracker
    url: http://127.0.0.1:9001/mcp
    header: X-Api-Key
    token_env: TRACKER_KEY
    untrusted: true
    read_only: [get_*]
    repeatable: [get_*]
    parallel: [get_issue]
    handshake: true
    timeout: 1m
    connect_timeout: 5s
    question_timeout: 10m
  - name: wiki
    url: https://wiki.example/mcp
    per_user: true
  - name: local
    command: [notes-server, quiet]
    env:
      PORT: "1"
    pass_env: [NOTES_KEY]

agents:
  - name: support
    description: Answers customers.
    model: main
    summary_model: demo
    lock_model: true
    instructions: |
      Be kind.

      Be brief.
    reminder: Sign as Acme.
    tools: [refund, read_*, shell]
    subagents: [support]
    web_search: true
    network: true
    required_tool: refund
    max_rounds: 7
    deadline: 2d
    temperature: 1.0
    max_output_tokens: 500
    reasoning_effort: low

jobs:
  - name: generate_images
    model: main

profiles:
  - name: careful
    description: Asks more.

rules:
  - name: git
    tool: shell
    command: [git status*]
    effect: allow
  - name: large-refunds
    tool: "*"
    agent: sup*
    groups: [finance]
    origin: [user, task]
    path: ["*.env"]
    when: args.amount > 100
    effect: ask
    profile: careful
    after_untrusted: true
    approvers:
      group: finance
      users: [ann]
      count: 2
      exclude_requester: true
    remind_every: 30m
    escalate:
      after: 2h
      to: "no"
    expires_after: 4h

budgets:
  - name: runaway
    per: turn
    user: ann
    agent: support
    tokens: 5000000000
    cost: 0.5

pauses:
  - name: "*"
    paused: false
    reason: A drill.

channels: [ops]

webhooks:
  - name: ops
    url: http://127.0.0.1:9002/hook
    events: [turn.ended, approval.*]
    secret_env: OPS_SECRET
    include_content: true
    enabled: false

hooks:
  - name: ops
    url: http://127.0.0.1:9003/check
    moments: [before_call, turn_ended]
    tools: [refund]
    timeout: 5s
    secret_env: OPS_SECRET
    include_content: true
    enabled: false

schedules:
  - name: digest
    agent: support
    prompt: Write the digest.
    profile: careful
    keep_for: 7d
    notify: failures
    time_zone: Europe/Oslo
    cron: "0 9 * * MON-FRI"
    owner: ann
    channels: [ops]
  - name: launch
    agent: support
    prompt: Announce it.
    at: "2020-01-31 09:00"
    owner: ann

triggers:
  - name: issues
    agent: support
    prompt: Label it.
    notify: always
    signature: github
    owner: ann
    secret_env: HOOK_SECRET

retention:
  - name: sessions
    keep_for: 90d
"""


@pytest.mark.both_databases
def test_every_field_comes_back_as_it_went_in(database):
    staff_finance()
    apply(EVERYTHING)
    assert exported() == EVERYTHING


@pytest.mark.parametrize("table", [LanguageModel, HttpTool, Agent, Rule, Budget, Pause])
def test_a_file_can_set_every_column(database, table):
    staff_finance()
    apply(EVERYTHING)
    row, blank = table.objects.latest("id"), table()
    columns = [field.attname for field in table._meta.fields]
    untouched = {column for column in columns if getattr(row, column) == getattr(blank, column)}
    assert untouched <= {"api_key", "bearer_token", "retired", "allow_private", "command"}


def test_an_export_changes_nothing_here_and_rebuilds_the_team_elsewhere(database):
    apply(ACME)
    assert apply(exported(), prune=True).changes == []
    copy = exported().replace("team: acme", "team: globex")
    apply(copy)
    assert exported("globex") == copy


AWKWARD = st.text(" \t\n\r#:-,?|>'\"\\[]{}&*!%<~0.aeé\x85\xa0\u2028\ufeff\x00😀", max_size=12)


@settings(suppress_health_check=list(HealthCheck), deadline=None, max_examples=30)
@given(AWKWARD | st.text(max_size=12))
@example("null")
@example("<<")
@example("true")
@example("a\n  \n")
@example("a\n---\nb")
def test_any_text_survives_an_export(cast, text):
    parameters = {"type": "object", "properties": {text: {"enum": [text, 1e-7, 1e22, True]}}}
    tool = {"name": "t", "url": "https://a.example", "description": text, "parameters": parameters}
    save_entry(cast.admin, "tools", tool, as_operator=False)
    assert apply(exported().encode()).changes == []


def test_the_manuals_examples_apply_without_a_warning(database):
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    assert examples
    staff_finance()
    for file in examples:
        assert apply(file).warnings == []


def test_the_manual_names_every_field():
    fields = {name for section in sections().values() for name in section.spec.model_fields}
    assert {name for name in fields if f"`{name}`" not in MANUAL} == set()

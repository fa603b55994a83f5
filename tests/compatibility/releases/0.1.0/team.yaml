team: acme

groups: [finance, managers]

folders:
  - name: finance
    everyone: write

models:
  - name: main
    api: openai-chat
    base_url: http://127.0.0.1:14831/v1
    model: scripted

tools:
  - name: refund
    description: Do a refund.
    url: http://127.0.0.1:14831/tools/refund
    parameters:
      type: object
      properties:
        amount:
          type: number
      required: [amount]
  - name: lookup
    description: Do a lookup.
    url: http://127.0.0.1:14831/tools/lookup
    parameters:
      type: object
      properties:
        order:
          type: string
    repeatable: true
    parallel: true
  - name: notify
    description: Do a notify.
    url: http://127.0.0.1:14831/tools/notify
    parameters:
      type: object
      properties:
        order:
          type: string

mcp_servers:
  - name: tracker
    url: http://127.0.0.1:14831/mcp

agents:
  - name: support
    model: main
    instructions: You help.
    tools: [refund, lookup, notify, read_file, write_file, ask_user, write_todos, update_scratchpad, remember]
    subagents: [helper]
  - name: helper
    model: main
    instructions: You assist.
    tools: [refund, lookup, notify, read_file, write_file, ask_user, write_todos, update_scratchpad, remember]
    subagents: [helper]

profiles: [careful]

rules:
  - name: lookups
    tool: lookup
    effect: allow
  - name: notices
    tool: notify
    effect: allow
  - name: large-refunds
    tool: refund
    when: args.amount > 100
    effect: ask
    approvers:
      group: finance
      count: 2
      exclude_requester: true

budgets:
  - name: monthly
    per: month
    tokens: 100000000

webhooks:
  - name: ops
    url: http://127.0.0.1:14831/tools/ops
    events: [turn.ended]

schedules:
  - name: centenary
    agent: support
    prompt: Report.
    at: "2126-01-01 09:00"
    owner: owner

triggers:
  - name: new-order
    agent: support
    prompt: Report.
    owner: owner

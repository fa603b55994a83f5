team: acme
groups: [finance, managers]
folders:
  - {name: reports, description: Monthly figures., writers: [finance], everyone: read}
models:
  - name: main
    api: openai-chat
    base_url: ORIGIN/v1
    model: scripted
    context_window: 128000
    prices: {input: 3, output: 15, cached: 0.3}
  - {name: quick, api: openai-chat, base_url: ORIGIN/v1, model: scripted-small, prices: {input: 0.25, output: 1}}
tools:
  - name: find_order
    description: Look up an order and its payments.
    url: ORIGIN/tools/find_order
    parameters: {type: object, properties: {order: {type: string}}}
    read_only: true
    repeatable: true
  - {name: find_refunds, description: List an order's refunds., url: ORIGIN/tools/find_refunds, read_only: true}
  - name: refund
    description: Refund an order to the card that paid for it.
    url: ORIGIN/tools/refund
    parameters: {type: object, properties: {order: {type: string}, amount: {type: number}, reason: {type: string}}}
  - name: send_email
    description: Email a customer.
    url: ORIGIN/tools/send_email
    parameters: {type: object, properties: {to: {type: string}, subject: {type: string}, body: {type: string}}}
agents:
  - name: support
    description: Answers customers and issues refunds.
    model: main
    instructions: You handle refund requests.
    tools: ["find_*", refund, send_email, ask_user, write_todos, create_schedule]
  - name: analyst
    description: Turns spreadsheets into reports.
    model: main
    instructions: You analyse sales.
    tools: [read_file, write_file, write_todos, update_scratchpad]
    subagents: [researcher]
  - {name: researcher, description: Looks things up., model: quick, instructions: You look things up., tools: [find_order]}
rules:
  - {name: lookups, tool: "find_*", effect: allow}
  - {name: reports, tool: write_file, effect: allow}
  - {name: refunds, tool: refund, effect: allow}
  - name: large-refunds
    tool: refund
    when: args.amount > 100
    effect: ask
    approvers: {group: finance, count: 2, exclude_requester: true}
    expires_after: 4h
schedules:
  - {name: Month end, owner: ben, agent: analyst, prompt: Close the month., cron: 0 18 L * *, time_zone: Europe/Oslo}
budgets:
  - {name: team, per: month, cost: 5}
webhooks:
  - {name: helpdesk, url: ORIGIN/tools/helpdesk, events: [turn.ended, "approval.*"]}
  - {name: warehouse, url: ORIGIN/tools/warehouse, events: [approval.requested]}
hooks:
  - {name: fraud, url: ORIGIN/tools/fraud, moments: [before_call, after_call], tools: [refund], enabled: false}

retention:
  - {name: sessions, keep_for: 90 days}
  - {name: audit, keep_for: 400 days}

team: acme
groups: [finance]
models:
  - name: main
    api: openai-chat
    base_url: http://127.0.0.1:8080/v1
    model: some-model
    api_key_env: MAIN_KEY # optional
    context_window: 128000
    fallbacks: [spare]
  - name: spare
    api: anthropic
    model: other-model
    temperature: 0.5
    prices: {input: 3, output: 15, cached: 0.3}
tools:
  - name: refund
    description: Refund an order to the café's customer.
    url: http://127.0.0.1:9000/refund
    parameters: {type: object, properties: {order: {type: string}, amount: {type: number}}, required: [amount]}
    repeatable: false
agents:
  - name: support
    model: main
    instructions: |
      You handle refund requests.
      Be brief.
    tools: [refund, read_file, ask_user]
    subagents: [researcher]
    max_rounds: 50
  - {name: researcher, model: main, instructions: You look things up., tools: ["read_*"]}
rules:
  - {name: refunds, tool: refund, effect: allow}
  - name: large-refunds
    tool: refund
    when: args.amount > 100
    effect: ask
    approvers: {group: finance, count: 2, exclude_requester: true}
    expires_after: 4h

# Support refunds orders. Above $100, two people from finance must sign off.
team: acme
groups: [finance]

tools:
  - name: find_order
    description: Look up an order, with its items, its total in dollars and any refund.
    url: http://127.0.0.1:9000/find-order
    read_only: true
    repeatable: true
    parameters:
      type: object
      properties:
        order: {type: string, description: "The order's number, such as A-1001."}
      required: [order]
      additionalProperties: false

  - name: refund
    description: Refund all or part of an order to the card that paid. An order is refunded only once.
    url: http://127.0.0.1:9000/refund
    # Safe only because the shop honours the Idempotency-Key. Without this line, a person is
    # asked what became of a refund that a crash interrupted.
    repeatable: true
    parameters:
      type: object
      properties:
        order: {type: string}
        amount: {type: number, exclusiveMinimum: 0, description: In dollars.}
        reason: {type: string, maxLength: 300, description: One sentence for the approvers.}
      required: [order, amount, reason]
      additionalProperties: false

agents:
  - name: support
    description: Looks up orders and refunds them.
    model: main
    tools: [find_order, refund, ask_user]
    max_rounds: 12
    instructions: |
      You handle refunds for the support desk of {{team}}. You are talking to a colleague.

      - Look the order up first. Never guess an order's number or a price.
      - Refund the items that were damaged, wrong or never delivered, and no others. If the
        order or the items are unclear, ask.
      - Before you call refund, say in one sentence how you reached the amount. Approvers read it.
      - If a refund is rejected or denied, pass on the reason and stop. Do not try a smaller
        amount unless the approver's note asks for one.
      - Say that money was refunded only when the shop has confirmed it, and give its reference.

# Deny beats ask and ask beats allow, whatever the order. The rules hold whatever the model does.
rules:
  - {name: order-lookups, tool: find_order, effect: allow}

  # The shop refunds an order once, so a large refund cannot be split into small ones.
  - {name: small-refunds, tool: refund, when: args.amount <= 100, effect: allow}

  - name: large-refunds
    tool: refund
    when: args.amount > 100
    effect: ask
    approvers: {group: finance, count: 2, exclude_requester: true}
    remind_every: 4h
    expires_after: 2d

  - {name: refund-ceiling, tool: refund, when: args.amount > 2000, effect: deny}

budgets:
  - {name: support-per-day, per: day, agent: support, tokens: 2M}

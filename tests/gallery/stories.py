"""What the scripted model says. Each frame follows the story that its first message starts."""

from tests.scripted import call, calls, fail, say

REFUND = "Order 4417 was charged twice. Can you put it right?"
REPORT = "Summarise November's sales by region."
EMAIL = "Tell the buyer of order 3902 that it has shipped."
REMINDER = "Remind Northwind of invoice 881."
QUESTION = "The customer on order 5120 wants their money back."
SMALL_REFUND = "Refund the shipping on order 2210."
FAILURE = "Draft the holiday notice."
SCHEDULE = "Go through the open refunds every weekday morning."
PLAN = "Refund everyone who was charged twice in November."
LABEL = "Print a return label for order 6031."
LABEL_EXTRAS = {
    "label": "Help desk, ticket 88",
    "context": "The customer is on the gold plan, so returns are free.",
    "tools": [{"name": "print_label", "description": "Print a label in the warehouse."}],
}
GOAL = "Write returns.md, with the return rate of each region and the three commonest reasons."
_CLAIMED = "The rates are in returns.md."
_RESEARCH = "Check the largest order, 4417."

_FINDING = """Yes, the card was charged twice, four seconds apart:

| Payment | Time | Amount |
| --- | --- | ---: |
| `pay_81c2` | 09:14:02 | $420.00 |
| `pay_81c7` | 09:14:06 | $420.00 |
"""
_CLAIM = "Nothing has been refunded yet, so I will return the second payment."

_SUMMARY = """## November by region

| Region | Orders | Revenue |
| --- | ---: | ---: |
| North | 412 | $61,800 |
| South | 388 | $54,320 |

- **North** leads, mostly through repeat orders.
- One duplicate payment is left out.

To reproduce the totals:

```python
totals = sales.groupby("region")["amount"].sum()  # In dollars
print(totals.round(2))
```
"""
_PLAN = """## Refund November's double charges

Three orders were charged twice, for **$612.50** in all.

| Order | Second payment | Amount |
| --- | --- | ---: |
| 4417 | `pay_81c7` | $420.00 |
| 4630 | `pay_93a0` | $180.00 |
| 4702 | `pay_97f4` | $12.50 |

1. Check that none has been refunded since.
2. Refund the second payment of each.
3. Tell each buyer, with a link to https://acme.example/refunds.
"""

_VERDICT = {
    "findings": "The file exists, and has one region's rate.",
    "gaps": [
        {"missing": "The South has no return rate.", "earlier": 0},
        {"missing": "No reasons are listed.", "earlier": 0},
    ],
    "met": False,
}


def _todos(*statuses):
    steps = ["Read the export", "Check the outliers", "Write the report"]
    return {"todos": [{"content": c, "status": s} for c, s in zip(steps, statuses, strict=True)]}


def _refund(order, amount, reason, **options):
    return call("refund", {"order": order, "amount": amount, "reason": reason}, **options)


_STORIES = {
    REFUND: [
        call("find_order", {"order": "4417"}, usage=(8200, 60, 0)),
        call("find_refunds", {"order": "4417"}, text=_FINDING, usage=(8700, 140, 8100)),
        _refund("4417", 420, "Charged twice", text=_CLAIM, usage=(9100, 80, 8600)),
    ],
    REPORT: [
        calls(
            ("write_todos", _todos("in_progress", "pending", "pending")),
            ("update_scratchpad", {"key": "currency", "value": "All amounts are in dollars."}),
            ("delegate", {"agent": "researcher", "prompt": _RESEARCH, "title": "Check outliers"}),
            reasoning="One order is far larger than the rest, so it should be checked first.",
            usage=(21_000, 300, 0),
        ),
        calls(
            ("write_file", {"path": "november.md", "content": _SUMMARY}),
            ("write_todos", _todos("completed", "completed", "completed")),
            usage=(24_000, 700, 20_800),
        ),
        say(_SUMMARY, usage=(25_000, 400, 23_900)),
    ],
    _RESEARCH: [call("find_order", {"order": "4417"}), say("It was paid twice. Count it once.")],
    EMAIL: [
        call(
            "send_email",
            {
                "to": "buyer@example.com",
                "subject": "Order 3902 is on its way",
                "body": "Hello,\n\nYour order left us today and should arrive on Monday.\n\nAcme",
            },
        )
    ],
    REMINDER: [
        call(
            "send_email", {"to": "pay@example.com", "subject": "Invoice 881", "body": "It is due."}
        ),
        say("I sent nothing: the invoice has been paid."),
    ],
    QUESTION: [
        call(
            "ask_user",
            {
                "title": "Refund or credit?",
                "question": "Order 5120 is 41 days old, past the 30 days for returns. What now?",
                "suggestions": ["Refund it anyway", "Offer store credit"],
            },
        )
    ],
    SMALL_REFUND: [_refund("2210", 12.5, "Late delivery"), say("I refunded the $12.50.")],
    SCHEDULE: [
        call(
            "create_schedule",
            {"name": "Open refunds", "prompt": "List the open refunds.", "cron": "0 8 * * 1-5"},
        )
    ],
    PLAN: [
        call("submit_plan", {"plan": _PLAN}, text="I found three. Here is what I would do."),
        say("Understood."),
    ],
    GOAL: [
        call("write_todos", _todos("completed", "completed", "completed"), usage=(9000, 90, 0)),
        say("I have read the export. The report comes next.", usage=(14_000, 40, 8900)),
        call(
            "write_file", {"path": "returns.md", "content": "North 4.1%\n"}, usage=(14_200, 80, 0)
        ),
        call("report_goal", {"status": "done", "summary": _CLAIMED}, usage=(14_500, 60, 14_100)),
    ],
    _CLAIMED: [
        call("read_file", {"path": "returns.md"}, usage=(1200, 30, 0)),
        call("final_answer", _VERDICT, usage=(7400, 120, 1100)),
    ],
    LABEL: [call("caller__print_label", {"order": "6031"})],
    FAILURE: [fail(404, "The model `scripted` does not exist.")],
}


def respond(request):
    """What starts no story, such as the doctor's probe, is greeted."""
    for start, story in _STORIES.items():
        if start in request.messages[0][1]:
            return story[sum(role == "assistant" for role, _ in request.messages)]
    return say("Hello.")

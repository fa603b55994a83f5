"""What a good model would do in each example."""

from tests.scripted import call, calls, say

REFUND = "The espresso machine in order A-1002 arrived broken. Please refund it."
MEND = "The tests in invoices fail. Please mend the code."
RUN_TESTS = {"command": "python3 -m unittest discover -s invoices"}
REPORT_PATH = "reports/sales-2026-12-27.md"
REPORT = """\
**East missed its target by 20% in the week to 27 December**, and refunded 11.9% of its revenue.

| Region | Revenue | Target | Week before |
| --- | ---: | ---: | ---: |
| North | 19,480.00 | 18,000 | 18,935.25 |
| South | 15,105.50 | 15,000 | 15,340.00 |
| East | 9,620.00 | 12,000 | 12,150.00 |
| West | 9,870.75 | 9,000 | 9,215.00 |
"""
_EDIT = {
    "path": "invoices/invoice.py",
    "old_text": "    return [total // count] * count",
    "new_text": "    share, left = divmod(total, count)\n"
    "    return [share + 1] * left + [share] * (count - left)",
}


def refund(order, amount, **options):
    arguments = {"order": order, "amount": amount, "reason": "It arrived broken."}
    return call("refund", arguments, **options)


def _delegate(agent, title, prompt):
    return call("delegate", {"agent": agent, "title": title, "prompt": prompt})


REFUNDING = [
    call("find_order", {"order": "A-1002"}),
    refund("A-1002", 480, text="The machine cost $480. The milk jug is fine, so I leave it out."),
    say("The shop has refunded $480 on order A-1002. Its reference is R-1."),
]
REPORTING = [
    call("read_file", {"path": "shared/sales/sales.xlsx"}),
    call("write_file", {"path": REPORT_PATH, "content": REPORT}),
    say(REPORT),
]
MENDING = [
    call("shell", RUN_TESTS),
    _delegate("investigator", "Find the lost cent", "In invoices, 10000 in 3 parts loses a cent."),
    call("read_file", {"path": "invoices/invoice.py"}),
    say("invoices/invoice.py, line 8: `total // count` drops the remainder."),
    call("edit_file", _EDIT, text="The remainder is dropped, so I spread it over the first parts."),
    call("shell", RUN_TESTS),
    _delegate("reviewer", "Review the change", "invoices/invoice.py now spreads the remainder."),
    calls(("read_file", {"path": "invoices/invoice.py"}), ("shell", RUN_TESTS)),
    say("Both tests pass, and neither was changed. I found nothing."),
    say("The division dropped its remainder. Both tests now pass, and the reviewer found nothing."),
]

"""A refund that waits, and people to decide it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.db.models import F

from agents.models import Runner
from approvals.models import Request, Requirement
from signoff.accounts.members import add_member
from tests.scripted import call, say

REFUND = call("refund", {"amount": 250})
TWO_FROM_FINANCE = {
    "name": "large",
    "tool": "refund",
    "when": "args.amount > 100",
    "effect": "ask",
    "approvers": {"group": "finance", "count": 2, "exclude_requester": True},
}


def waiting_for_refund(world, *following, **session):
    world.server.script(REFUND, *following, say("Done."))
    chat = world.chat(**session)
    chat.send()
    chat.waiting()
    return chat, chat.pending()[0]


def finance(*names):
    return [add_member(name, "acme", groups=["finance"]) for name in names]


def at_once(*actions):
    together = threading.Barrier(len(actions))

    def run(action):
        together.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def let_pass(world, **time):
    """The server is down for that long."""
    world.kernel.crash()
    passed = timedelta(**time)
    Request.objects.update(**{f: F(f) - passed for f in ("expires_at", "remind_at", "due_at")})
    Requirement.objects.update(escalate_at=F("escalate_at") - passed)
    Runner.objects.update(due_at=F("due_at") - passed)
    world.kernel.restart()

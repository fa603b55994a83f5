import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connections
from django.utils import timezone

from agents.automation.chores import run_due_schedules
from agents.automation.models import Automation
from tests.notifications.conftest import mailbox, receiver  # noqa: F401
from tests.rig.waiting import wait_for

JOB = {"name": "digest", "agent": "support", "prompt": "Write the digest."}


def schedule(world, member=None, **changes):
    return world.post("schedules", JOB | {"cron": "0 9 * * *"} | changes, member, 201)


def make_due(ago=timedelta(0)):
    Automation.objects.exclude(due_at=None).update(due_at=timezone.now() - ago)


def tick(ago=timedelta(0)):
    make_due(ago)
    while run_due_schedules():
        pass


def runs(world, row, member=None):
    """Oldest first."""
    kind = "triggers" if "url" in row else "schedules"
    return world.all(f"{kind}/{row['id']}/runs?order=oldest", member)


def ended(world, row, member=None):
    """Wait until none is running, and return them all."""

    def settled():
        found = runs(world, row, member)
        return all(run["status"] != "running" for run in found) and found

    return wait_for(settled)


def at_once(*jobs):
    """Each on a thread and a connection of its own, released together."""
    barrier = threading.Barrier(len(jobs))

    def run(job):
        try:
            connections["default"].ensure_connection()
            barrier.wait(20)
            return job()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))

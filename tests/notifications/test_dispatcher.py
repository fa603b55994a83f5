import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from approvals.notifications.models import Delivery
from approvals.notifications.outbox import warn_admins
from signoff.outbox import table
from signoff.outbox.dispatcher import Dispatcher, Undelivered
from tests.notifications.conftest import log, make_due, person, running
from tests.rig.waiting import wait_for


@pytest.fixture
def sends():
    return Counter()


@pytest.fixture
def by_lane(sends):
    class ByLane(Dispatcher):
        outbox = Delivery

        async def send(self, row):
            sends[row.id] += 1
            if row.lane == "silent":
                await asyncio.Event().wait()
            if row.lane == "down":
                raise Undelivered("It is down.")

    return ByLane


def add(cast, *lanes):
    table.enqueue(rows := [Delivery(team=cast.team, lane=lane) for lane in lanes])
    return rows


def count(**conditions):
    return Delivery.objects.filter(**conditions).count()


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_racing_senders_send_a_row_once_and_racing_warnings_make_one(
    cast, kernel, by_lane, sends, mailbox
):
    with running(kernel, by_lane), running(kernel, by_lane), running(kernel, by_lane):
        rows = add(cast, *map(str, range(20)))
        wait_for(lambda: count(status="sent") == 20)
    assert sends == {row.id: 1 for row in rows}

    Delivery.objects.all().delete()
    person("admin")
    together = threading.Barrier(4)

    def warn(_):
        with transaction.atomic():
            together.wait()
            warn_admins(cast.team.id, "march", "80% is used", "Soon.", "/budgets")
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(warn, range(4)))
    assert log() == [("admin", "warning", "pending")]


def test_a_silent_receiver_holds_up_nobody_and_its_row_outlasts_a_crash_and_a_stop(
    cast, kernel, by_lane, sends, monkeypatch
):
    monkeypatch.setattr("signoff.outbox.dispatcher._GRACE_SECONDS", 0.1)
    first, *_, last = add(cast, *["silent"] * 20, "well")
    with running(kernel, by_lane):
        wait_for(lambda: count(status="sent"))
    assert sends == {first.id: 1, last.id: 1}
    first.refresh_from_db()
    assert first.due_at > timezone.now() + timedelta(seconds=table.SEND_SECONDS)

    Delivery.objects.exclude(id=first.id).delete()
    make_due()
    with running(kernel, by_lane) as dispatcher:
        wait_for(lambda: sends[first.id] == 2)
        table.finish(first, Delivery.Status.SENT)  # The first claim, woken late.
        kernel.call(dispatcher.stop())
    assert count(status="pending", due_at__lte=timezone.now()) == 1

    monkeypatch.setattr(table, "SEND_SECONDS", 0.01)
    with running(kernel, by_lane):
        wait_for(lambda: count(reason="No answer in 0.01 s.", attempts=3, status="pending"))


def test_it_gives_up_after_about_a_day_and_forgets_after_a_month(cast, kernel, by_lane, sends):
    waits = [Delivery.backoff.seconds_after(n) for n in range(1, Delivery.backoff.attempts)]
    assert (waits[0], max(waits), round(sum(waits) / 3600)) == (15, 7200, 24)
    fresh, last_chance, killer, old, recent = add(cast, "down", "down", "well", "well", "well")
    rows, now = Delivery.objects, timezone.now()
    rows.filter(id=last_chance.id).update(attempts=Delivery.backoff.attempts - 1)
    rows.filter(id=killer.id).update(attempts=Delivery.backoff.attempts)
    for row, days in ((old, 31), (recent, 29)):
        rows.filter(id=row.id).update(status="sent", due_at=None, finished_at=now - timedelta(days))

    with running(kernel, by_lane):
        wait_for(lambda: count(status="failed") == 2 and count() == 4)

    assert sends == {fresh.id: 1, last_chance.id: 1}
    assert count(id=fresh.id, reason="It is down.", due_at__gt=now + timedelta(seconds=13))
    assert count(id=recent.id)

"""Receivers that fail, stall, redirect and go away."""

from dataclasses import replace
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone

from approvals.notifications.models import Announcement
from approvals.webhooks import sending
from approvals.webhooks.models import Webhook, WebhookDelivery
from approvals.webhooks.trimming import trim_deliveries
from signoff.outbox.posting import Destination, post_signed
from tests.notifications.conftest import running
from tests.notifications.receivers import Receiver
from tests.rig.waiting import wait_for
from tests.scripted import say
from tests.webhooks.conftest import add_webhook, delivery, make_due, ping, verified


@pytest.fixture
def ask(world):
    world.server.respond_with(lambda request: say("Done."))
    return lambda: world.chat().ask()


def ids(receiver):
    return [headers["webhook-id"] for _, headers in receiver.posts]


def answered(status):
    return f"The receiver answered with HTTP {status}."


def test_it_is_tried_for_three_days_under_one_id_and_can_then_be_sent_again(
    world, cast, receiver, sender, ask
):
    backoff = WebhookDelivery.backoff
    waits = [backoff.seconds_after(attempt) for attempt in range(1, backoff.attempts)]
    assert (waits[0], max(waits), round(sum(waits) / 3600)) == (5, 6 * 3600, 71)
    add_webhook(cast, receiver, events="turn.ended")
    receiver.statuses = [500, 404, 503]
    started = timezone.now()
    ask()

    first = delivery(reason=answered(500))
    assert first.due_at > started + timedelta(seconds=4)
    make_due()
    delivery(reason=answered(404), status="pending")
    assert not Announcement.objects.exists()
    make_due(attempts=backoff.attempts - 1)
    delivery(reason=answered(503), status="failed")
    assert Announcement.objects.count() == 1  # The admins were warned.

    assert world.post("webhooks/ops/resend", member=cast.admin, status=202) == {"count": 1}
    delivery(status="sent")
    assert world.post("webhooks/ops/resend", member=cast.admin, status=202) == {"count": 0}
    world.post(f"webhook-deliveries/{first.id}/resend", member=cast.admin, status=202)
    delivery(status="sent")

    [shown] = world.all("webhook-deliveries?webhook=ops&status=sent", cast.auditor)
    assert [each["http_status"] for each in shown["attempts"]] == [500, 404, 503, 200, 200]
    assert ids(receiver) == [shown["id"]] * 5
    assert verified(receiver, 5) == [receiver.bodies[0]] * 5
    assert world.all("webhook-deliveries?status=failed", cast.auditor) == []
    entries = world.all("audit?type=webhook.resent", cast.admin)
    assert [entry["content"] for entry in entries] == [{"webhook": "ops", "count": 1}] * 2


@pytest.mark.parametrize(("asked", "hours"), [("7200", 2), ("date", 3), ("999999999", 24)])
def test_retry_after_holds_back_all_that_waits(world, cast, kernel, receiver, ask, asked, hours):
    add_webhook(cast, receiver, events=["turn.started", "turn.ended"])
    until = timezone.now() + timedelta(hours=hours)
    receiver.statuses = [429]
    receiver.headers["Retry-After"] = format_datetime(until) if asked == "date" else asked
    ask()

    with running(kernel, sending.WebhookSender):
        delivery(reason=answered(429))

    minute = timedelta(minutes=1)
    held = WebhookDelivery.objects.filter(due_at__range=(until - minute, until + minute))
    assert (held.count(), len(receiver.posts)) == (2, 1)


def test_gone_switches_it_off_until_an_admin_says_otherwise(world, cast, kernel, receiver, ask):
    add_webhook(cast, receiver, events=["turn.started", "turn.ended"])
    receiver.statuses = [410]
    ask()

    with running(kernel, sending.WebhookSender):
        waited = delivery(status="failed", reason="The webhook is switched off.")
        ask()
        assert (WebhookDelivery.objects.count(), len(receiver.posts)) == (2, 1)
        assert world.get("settings/webhooks/ops", cast.admin)["entry"]["enabled"] is False
        assert len(world.all("audit?type=webhook.gone", cast.admin)) == 1
        assert Announcement.objects.count() == 1
        world.post(f"webhook-deliveries/{waited.id}/resend", member=cast.admin, status=409)
        assert ping(world).status == "sent"

        add_webhook(cast, receiver)
        world.post("webhooks/ops/resend", member=cast.admin, status=202)
        types = [each["type"] for each in verified(receiver, 4)]
    assert types == ["turn.started", "webhook.test", "turn.started", "turn.ended"]


def test_silent_receivers_delay_no_turn_and_no_other_receiver(world, cast, receiver, sender, ask):
    with Receiver() as silent:
        silent.socket.listen(100)
        silent.answering.clear()
        for number in range(15):
            add_webhook(cast, silent, f"silent-{number}", events="turn.*")
        add_webhook(cast, receiver, events="turn.ended")

        turns = [ask()["id"] for _ in range(2)]

        assert {each["turn"] for each in verified(receiver, 2)} == set(turns)
        silent.wait(15)
        wait_for(lambda: WebhookDelivery.objects.exclude(status="pending", reason="").count() == 2)


def test_a_failed_test_says_why_and_goes_nowhere_else(world, cast, receiver, sender, monkeypatch):
    add_webhook(cast, receiver)
    with Receiver() as elsewhere:
        receiver.statuses = [307, 410]
        receiver.headers["Location"] = f"http://{elsewhere.host}/"
        assert ping(world).reason == f"{answered(307)} Redirects are not followed."
        assert elsewhere.connections == 0
    assert (ping(world).status, Webhook.objects.get().enabled) == ("failed", True)

    Webhook.objects.update(allow_private=False)  # As when a public name comes to lead inside.
    assert "only the operator" in ping(world).reason
    assert receiver.connections == 2

    add_webhook(cast, receiver, allow_private=True)
    monkeypatch.setattr(sending, "ANSWER_SECONDS", 0.05)
    receiver.answering.clear()
    [attempt] = ping(world).log
    assert (attempt["reason"], attempt["http_status"]) == ("No answer in 0.05 s.", None)


def test_an_answer_is_read_only_as_far_as_it_is_wanted(kernel, server):
    server.tool("hook", "x" * 1_000_000)
    to = Destination(server.tool_url("hook"), [b"key"], allow_private=True)

    def post(**options):
        answer = kernel.call(post_signed(to, "id", b"{}", seconds=20, **options))
        return answer.status, answer.body, answer.is_cut

    assert (post(), post(answer_bytes=3)) == ((200, b"", False), (200, b"xxx", True))


def test_a_removed_webhook_is_sent_nothing_more(world, cast, kernel, receiver, ask):
    add_webhook(cast, receiver, events="turn.ended")
    ask()
    assert world.request("DELETE", "settings/webhooks/ops", member=cast.admin).status_code == 204
    with running(kernel, sending.WebhookSender):
        delivery(status="dropped")
    assert not receiver.posts


def test_the_queue_and_the_log_keep_their_newest(cast, receiver, settings):
    settings.LIMITS = replace(settings.LIMITS, webhook_deliveries=2)
    add_webhook(cast, receiver)
    add_webhook(cast, receiver, "quiet")
    busy, quiet = Webhook.objects.order_by("id")
    rows = [(quiet, "sent"), *((busy, status) for status in ["pending"] * 3 + ["sent"] * 3)]
    WebhookDelivery.objects.bulk_create(
        WebhookDelivery(webhook_id=webhook.id, status=status, event={"seq": seq})
        for seq, (webhook, status) in enumerate(rows)
    )

    assert not trim_deliveries()

    kept = {row.event["seq"]: row.status for row in WebhookDelivery.objects.all()}
    assert kept == {0: "sent", 1: "failed", 2: "pending", 3: "pending", 5: "sent", 6: "sent"}
    assert Announcement.objects.count() == 1

"""The hooks that are only told."""

import threading

from django.utils import timezone

from approvals.hooks.doctor import check_hooks
from approvals.hooks.models import HookRun
from approvals.hooks.running import HookRunner
from approvals.webhooks.models import Webhook
from approvals.webhooks.sending import WebhookSender
from signoff.hooks import Moment, hook
from signoff.outbox.wakeups import announce
from tests.approvals.refunds import REFUND
from tests.notifications.conftest import running
from tests.rig.waiting import wait_for
from tests.scripted import calls, say
from tests.webhooks.conftest import delivery

TOLD = [moment.value for moment in Moment if moment != Moment.BEFORE_CALL]


def test_each_moment_comes_once_and_in_order_even_after_a_restart(world, service, install):
    events = []
    note = hook(tools="refund")(lambda event: events.append(event))
    install(**{moment: {"note": note} for moment in TOLD})
    world.configure(hooks=[service.entry(moments=TOLD, tools="refund")])
    both = calls(("lookup", {}), ("refund", {"amount": 1}))
    world.server.respond_with(lambda r: both if len(world.server.requests) == 1 else say("Done."))
    chat = world.chat(title="Refund")
    chat.send("First.")
    [approval] = chat.pending()
    chat.send("Steering.")
    chat.send("Queued.", mode="queue")
    world.decide(approval, "reject")
    chat.ended()
    world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended")
    world.post(f"{chat.path}/fork", status=201)  # What it copies has not happened again.
    world.kernel.restart()

    expected = [
        ("turn_started", None),
        *(("message_submitted", text) for text in ("First.", "Steering.", "Queued.")),
        ("after_call", "rejected"),
        ("turn_ended", "completed"),
        ("turn_started", None),
        ("turn_ended", "completed"),
        ("before_compaction", "requested"),
    ]
    with running(world.kernel, HookRunner), running(world.kernel, WebhookSender):
        told = service.wait(len(expected))
        wait_for(lambda: not HookRun.objects.filter(status="pending").exists())

    telling = {"message_submitted": "text", "after_call": "status", "before_compaction": "reason"}
    events.sort(key=lambda event: event.seq)
    assert [(e.moment, e.data[telling.get(e.moment, "outcome")]) for e in events] == expected
    assert {(event.team, event.session) for event in events} == {("acme", chat.id)}
    assert [(each["moment"], each["content"]) for each in told] == [
        (moment, "withheld") for moment, _ in expected
    ]
    assert told[-2]["data"]["outcome"] == "completed"
    assert "First." not in str(told)
    listed = world.all("webhook-deliveries?hook=guard&order=oldest", world.cast.auditor)
    assert [each["moment"] for each in listed] == [moment for moment, _ in expected]


def test_one_that_hangs_or_raises_holds_up_no_turn_and_is_tried_again(world, install):
    world.expects_errors = True
    released, ids = threading.Event(), []

    def flaky(event):
        ids.append(event.id)
        released.wait()
        assert len(ids) > 1

    install(turn_started={"flaky": flaky}, turn_ended={"absent": "no_such_module:hook"})
    world.server.script(say("Done."))
    with running(world.kernel, HookRunner):
        assert world.chat().ask()["outcome"] == "completed"
        released.set()
        wait_for(lambda: HookRun.objects.exclude(reason="").count() == 2)
        assert "It raised AssertionError" in next(check_hooks()).text
        HookRun.objects.update(due_at=timezone.now())
        announce(HookRun)
        wait_for(HookRun.objects.filter(status="sent").exists)

    assert ids == [ids[0]] * 2
    assert [finding.level for finding in check_hooks()] == ["ok", "BROKEN"]


def test_an_answer_of_410_does_not_switch_a_guard_off(world, service):
    world.configure(hooks=[service.entry(moments=["before_call", "turn_started"])])
    service.answer = lambda told: 410
    world.server.script(REFUND, say("No."))
    with running(world.kernel, WebhookSender):
        world.chat().ask()
        delivery(status="pending", reason__contains="410")

    assert Webhook.objects.get().enabled

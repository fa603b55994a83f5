"""Ticks, and what comes of them."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from agents.automation import actions, chores
from agents.automation.models import Automation, Run
from agents.kernel import faults
from agents.memory.actions import add_note
from agents.memory.models import Note
from agents.models import Session
from approvals.notifications.models import Delivery
from approvals.notifications.people import change_settings
from signoff.audit.models import Entry
from signoff.errors import Conflict
from tests.automation.conftest import at_once, ended, make_due, runs, schedule, tick
from tests.notifications.conftest import drain, person
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, fail, say
from tests.web.reading import read

FINANCE = {"name": "big", "tool": "refund", "effect": "ask", "approvers": "finance"}


def shown(world, row, member=None):
    return world.get(f"schedules/{row['id']}", member)


def test_a_tick_is_an_unattended_session_of_the_owners_whose_result_reaches_them(
    world, mailbox, signed_in
):
    change_settings(person("owner").user, include_arguments=True)
    world.configure(rules=[{"name": "r", "tool": "lookup", "origin": "schedule", "effect": "deny"}])
    world.server.script(
        calls(("lookup", {}), ("refund", {"amount": 1})), say("# All <b>quiet</b>.")
    )
    row = schedule(world, time_zone="oslo")
    assert row["when"] == "At 09:00 every day (Europe/Oslo)"
    assert not chores.run_due_schedules()
    tick()

    [run] = ended(world, row)
    assert (run["cause"], run["status"]) == ("tick", "succeeded")
    assert run["note"] == "2 calls were not allowed to run."
    session = Session.objects.get()
    assert (session.owner.username, session.unattended) == ("owner", True)
    assert (session.source, session.label) == ("schedule", "Schedule: digest")
    assert world.get(f"turns/{run['turn']}")["origin"] == "schedule"
    assert shown(world, row)["next_run_at"] == row["next_run_at"]

    browser, page = signed_in(world.cast.owner), f"/schedules/{row['id']}"
    assert "Automations 1 unread" in read(browser, "/inbox").text
    assert "Done All <b>quiet</b>." in read(browser, page).text
    assert "unread" not in read(browser, "/inbox").text
    assert "quiet" not in read(signed_in(world.cast.admin), page).text
    drain(world.kernel)
    [mail] = mailbox.mails
    assert mail["Subject"] == "The schedule “digest” has a result"
    assert all(part in mail.get_content() for part in ("All <b>quiet</b>.", page))


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_workers_that_race_start_one_run_for_each_tick(world):
    world.kernel.crash()
    rows = [schedule(world, name=f"s{number}") for number in range(4)]
    make_due()
    due = Automation.objects.first().due_at

    def work():
        while chores.run_due_schedules():
            pass

    at_once(*[work] * 4)
    assert [len(runs(world, row)) for row in rows] == [1] * 4
    Automation.objects.update(due_at=due)  # As by a machine whose clock is behind.
    at_once(*[work] * 2)
    assert (Run.objects.count(), Session.objects.count()) == (4, 4)
    assert not Automation.objects.filter(due_at__lte=timezone.now()).exists()
    assert not Automation.objects.exclude(pause_reason="").exists()

    def by_hand():
        try:
            return actions.run_now(world.cast.owner, contested)
        except Conflict:
            return None

    contested = Automation.objects.get(id=schedule(world)["id"])
    Automation.objects.filter(id=contested.id).update(due_at=timezone.now())
    at_once(by_hand, by_hand, work)
    assert contested.runs.exclude(status="skipped").count() == 1


def test_downtime_is_made_up_for_once_and_a_run_that_waits_is_not_overlapped(world):
    world.configure(rules=[FINANCE])
    ada = person("ada", groups=["finance"])
    world.server.script(call("refund", {"amount": 500}), say("Refunded."), say("Again."))
    row = schedule(world, cron="*/5 * * * *")
    tick(ago=timedelta(days=3))
    assert datetime.fromisoformat(shown(world, row)["next_run_at"]) > timezone.now()
    [approval] = wait_for(lambda: world.all("approvals?status=pending", ada))

    tick()
    assert world.post(f"schedules/{row['id']}/runs", status=409)["code"] == "still_running"
    world.decide(approval, member=ada)
    ended(world, row)
    tick()

    assert [(run["cause"], run["status"], run["note"]) for run in ended(world, row)] == [
        ("catch_up", "succeeded", None),
        ("tick", "skipped", chores.OVERLAP),
        ("tick", "succeeded", None),
    ]


def test_a_time_runs_once_and_resuming_makes_up_for_nothing(world):
    world.server.script(say("Reminded."))
    refusal = world.request("GET", "schedule-preview?at=2020-01-01 09:00").json()
    assert refusal["detail"].startswith("at: That time has passed.")
    once = schedule(world, cron="", at="2040-01-31 09:00", time_zone="Asia/Tokyo")
    assert once["next_run_at"] == "2040-01-31T00:00:00+00:00"
    paused = schedule(world, name="paused")
    make_due(timedelta(hours=1))
    world.post(f"schedules/{paused['id']}/pause")
    assert world.post(f"schedules/{paused['id']}/resume")["next_run_at"] == paused["next_run_at"]
    Automation.objects.filter(id=once["id"]).update(at="2020-01-01 09:00")

    while chores.run_due_schedules():
        pass

    assert [run["status"] for run in ended(world, once)] == ["succeeded"]
    assert (shown(world, once)["state"], runs(world, paused)) == ("finished", [])


def test_three_failures_in_a_row_pause_it_and_say_so(world, mailbox):
    person("owner")
    world.server.script(fail(400), say("Fine."), fail(400), fail(400), fail(400), fail(400))
    row = schedule(world, notify="failures")
    for _ in range(5):
        assert shown(world, row)["state"] == "active"
        tick()
        ended(world, row)

    paused = shown(world, row)
    assert (paused["state"], paused["next_run_at"]) == ("paused", None)
    assert paused["pause_reason"].startswith("It failed 3 times in a row.")
    subjects = Delivery.objects.order_by("id").values_list("subject", flat=True)
    assert [subject.partition("” ")[2] for subject in subjects] == [*["failed"] * 3, "was paused"]
    assert Entry.objects.filter(type="automation.suspended", subject=row["id"]).count() == 1
    world.post(f"schedules/{row['id']}/resume")
    tick()
    ended(world, row)
    assert shown(world, row)["state"] == "active"


def test_an_owner_who_may_no_longer_act_runs_nothing(world):
    left, inactive, demoted = (person(name) for name in ("left", "inactive", "demoted"))
    rows = [schedule(world, member) for member in (left, inactive, demoted)]
    rows.append(schedule(world, agent="helper"))
    left.delete()
    for is_active in (False, True):
        inactive.user.is_active = is_active
        inactive.user.save()
    person("demoted", role="auditor")
    Automation.objects.filter(owner=demoted.user).update(due_at=timezone.now())
    chores.run_due_schedules()
    assert world.request("DELETE", "settings/agents/helper", member=world.cast.admin).content == b""
    chores.pause_what_cannot_run()

    assert [shown(world, row, world.cast.admin)["pause_reason"] for row in rows] == [
        "Its owner, left, is no longer in the team.",
        "The account of its owner, inactive, was deactivated.",
        "Its owner, demoted, is now an auditor, and cannot run agents.",
        "Its agent, helper, was removed.",
    ]
    for action in ("resume", "runs"):
        assert world.post(f"schedules/{rows[3]['id']}/{action}", status=409)["code"] == "cannot_run"
    assert not Session.objects.exists()


def test_a_schedule_that_cannot_start_leaves_no_session_and_holds_up_no_other(world, monkeypatch):
    world.expects_errors = True
    world.kernel.crash()
    broken, sound = schedule(world), schedule(world, name="sound")
    breaks = iter([True])

    def break_once(name, side):
        if (name, side) == ("post_message", "before") and next(breaks, False):
            raise RuntimeError

    Automation.objects.filter(id=broken["id"]).update(due_at=timezone.now())
    monkeypatch.setattr(faults, "hook", break_once)
    Automation.objects.filter(id=sound["id"]).update(due_at=timezone.now())
    chores.run_due_schedules()

    assert [runs(world, row)[0]["status"] for row in (broken, sound)] == ["failed", "running"]
    assert shown(world, broken)["pause_reason"] == chores.BROKEN
    assert Session.objects.get().label == "Schedule: sound"


def test_a_short_lived_session_is_in_no_list_and_no_memory_and_its_run_outlives_it(
    world, signed_in
):
    world.configure(agent={"tools": ["remember", "recall", "refund"]}, rules=[FINANCE])
    add_note(world.cast.owner, "The digest names Quillon.", shared=False)
    memory = calls(("recall", {"query": "digest"}), ("remember", {"text": "New."}))
    world.server.script(memory, call("refund", {"amount": 1}), say("Done."))
    row = schedule(world, keep_for="2 hours")
    run = world.post(f"schedules/{row['id']}/runs", status=202)
    [approval] = wait_for(lambda: world.all("approvals?status=pending"))

    browser, address = signed_in(world.cast.owner), f"/sessions/{run['session']}"
    assert world.all("sessions") == world.all("sessions?q=digest") == []
    assert address not in read(browser, "/").values("href")
    for page in (f"/schedules/{row['id']}", f"/inbox/{approval['id']}"):
        assert address in read(browser, page).values("href")
    assert "Write the digest." in read(browser, address).text
    assert world.request("PATCH", address[1:], {"pinned": True}).status_code == 409
    world.decide(approval, member=person("ada", groups=["finance"]))
    [run] = ended(world, row)

    assert not [request for request in world.server.requests if "Quillon" in str(request.body)]
    assert Note.objects.count() == 1
    kept = Session.objects.get().expires_at - datetime.fromisoformat(run["ended_at"])
    assert kept == timedelta(hours=2)
    world.request("DELETE", address[1:])
    world.forget_deleted()
    assert runs(world, row) == [run]
    assert "Its session is gone" in read(browser, f"/schedules/{row['id']}").text


def test_deleting_a_session_at_work_ends_its_run_and_old_runs_are_forgotten(world):
    world.kernel.crash()
    row = schedule(world)
    first = world.post(f"schedules/{row['id']}/runs", status=202)
    world.request("DELETE", f"sessions/{first['session']}")
    world.post(f"schedules/{row['id']}/runs", status=202)
    assert [run["status"] for run in runs(world, row)] == ["cancelled", "running"]

    chores.forget_old_runs()
    assert len(runs(world, row)) == 2
    Run.objects.filter(id=first["id"]).update(ended_at=timezone.now() - chores.HISTORY)
    chores.forget_old_runs()
    assert [run["status"] for run in runs(world, row)] == ["running"]

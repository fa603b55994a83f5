"""Signed requests. GitHub's are made here by its documented recipe, and not by GitHub."""

import hmac
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlencode, urlsplit

import pytest
from django.test import Client
from django.utils import timezone
from standardwebhooks import Webhook

from agents.automation import chores
from agents.automation.models import Automation, Run
from agents.models import Message, Session
from signoff.audit.models import Entry
from tests.automation.conftest import JOB, at_once, ended, runs
from tests.notifications.conftest import person
from tests.rig.answers import check_answer
from tests.rig.waiting import wait_for
from tests.scripted import call, say
from tests.web.reading import read


def trigger(world, **changes):
    return world.post("triggers", JOB | changes, status=201)


def post(row, body, headers):
    client, path = Client(enforce_csrf_checks=True), urlsplit(row["url"]).path
    check_answer(answer := client.generic("POST", path, body, headers=headers))
    return answer


def standard(row, id="msg_1", body=b"{}", *, ago=timedelta(0), sent=None, **headers):
    at = datetime.now(UTC) - ago
    signed = {
        "webhook-id": id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(row["secret"]).sign(id, at, body),
    }
    changed = {name.replace("_", "-"): value for name, value in headers.items()}
    return post(row, body if sent is None else sent, signed | changed)


def github(row, id, body=b"{}", event="issues"):
    mac = hmac.new(row["secret"].encode(), body, "sha256").hexdigest()
    headers = {"X-GitHub-Delivery": id, "X-GitHub-Event": event}
    return post(row, body, headers | {"X-Hub-Signature-256": f"sha256={mac}"})


def refusal(response):
    return response.status_code, response.json()["code"]


def payloads():
    texts = Message.objects.filter(kind="payload").order_by("id").values_list("text", flat=True)
    return [json.loads(text.split("\n")[1]) for text in texts]


def test_a_delivery_starts_the_agent_with_the_payload_as_untrusted_content(world, signed_in):
    careful = {"tool": "notify", "after_untrusted": True, "effect": "ask", "approvers": "finance"}
    world.configure(rules=[{"name": "careful", **careful}])
    ada = person("ada", groups=["finance"])
    world.server.script(call("notify", {}), say("Told."))
    row, payload = trigger(world), {"title": "<b>Printer</b>\nis on fire"}

    accepted = standard(row, body=json.dumps(payload, indent=2).encode())
    assert accepted.status_code == 202
    [approval] = wait_for(lambda: world.all("approvals?status=pending", ada))
    assert approval["untrusted"] == ["trigger"]
    card = read(signed_in(ada), f"/inbox/{approval['id']}").text
    assert ("Write the digest." in card, "Printer" in card) == (True, False)
    world.decide(approval, member=ada)

    [run] = ended(world, row)
    assert (run["status"], run["delivery_id"]) == ("succeeded", "msg_1")
    assert world.get(f"turns/{run['turn']}")["origin"] == "trigger"
    assert Session.objects.get().label == "Trigger: digest"
    assert payloads() == [{"payload": payload}]
    assert "is on fire" in str(world.server.requests[0].body)
    assert "b" not in read(signed_in(world.cast.owner), f"/sessions/{run['session']}").tags
    again = standard(row, body=b"A retry, signed anew.")
    assert (again.status_code, again.json()) == (200, accepted.json() | {"duplicate": True})


def test_what_is_not_signed_starts_nothing_and_the_owner_sees_why(world, signed_in):
    world.kernel.crash()
    row, other = trigger(world), trigger(world, name="other")
    bad, stale = (403, "bad_signature"), (403, "stale_timestamp")

    assert refusal(standard(row, sent=b"{ }")) == bad
    assert "does not match" in read(signed_in(world.cast.owner), f"/triggers/{row['id']}").text
    assert refusal(standard(row, webhook_id="msg_2")) == bad
    assert refusal(standard(row | {"secret": other["secret"]})) == bad
    assert refusal(standard(row, webhook_signature="v1 ,,\xe9")) == bad
    assert refusal(standard(row, ago=timedelta(minutes=6))) == stale
    assert refusal(standard(row, ago=timedelta(minutes=-6))) == stale
    assert refusal(standard(row, webhook_timestamp="nan")) == stale
    assert refusal(standard(row, "a.b")) == (400, "invalid_header")
    assert refusal(github(row, "1")) == (400, "missing_header")
    assert refusal(standard(row | {"url": "/api/v1/triggers/nothing/deliveries"})) == (
        404,
        "not_found",
    )
    assert refusal(Client().get(urlsplit(row["url"]).path)) == (405, "method_not_allowed")
    assert not Session.objects.exists()

    for number, body in enumerate([b"", b"caf\xe9\x00", b"[" * 1000]):
        assert standard(row, f"odd_{number}", body).status_code == 202
    assert [each["payload"] for each in payloads()] == ["", "café\ufffd", "[" * 1000]


def test_a_body_that_github_signed_runs_once_under_whatever_id(world):
    world.kernel.crash()
    row = trigger(world, signature="github")
    form = urlencode({"payload": '{"action": "é b"}'}).encode()

    assert github(row, "p", b'{"zen": "Hi."}', "ping").status_code == 200
    assert github(row, "1", form).status_code == 202
    Run.objects.update(ended_at=timezone.now() - chores.HISTORY)
    chores.forget_old_runs()
    for id, body in [("2", form), ("1", b"{}"), ("3", b'{"zen": "Hi."}')]:
        assert github(row, id, body).json()["duplicate"]
    assert refusal(github(row | {"secret": "guess"}, "4")) == (403, "bad_signature")

    assert payloads() == [{"event": "issues", "payload": {"action": "é b"}}]
    assert [run["status"] for run in runs(world, row)] == ["skipped", "running"]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_deliveries_that_arrive_together_start_one_run(world):
    world.kernel.crash()
    ours, githubs = trigger(world), trigger(world, name="hub", signature="github")
    replays = [partial(github, githubs, id) for id in "abc"]

    answers = at_once(*[partial(standard, ours)] * 3, *replays)

    assert sorted(answer.status_code for answer in answers) == [200] * 4 + [202] * 2
    assert len({answer.json()["session"] for answer in answers}) == Session.objects.count() == 2


def test_limits_and_a_pause_refuse_a_delivery_without_using_up_its_id(world, settings):
    world.kernel.crash()
    row, roomy = trigger(world), settings.LIMITS
    assert refusal(standard(row, body=b"x" * (256 * 1024 + 1))) == (413, "payload_too_large")
    assert [standard(row, id).status_code for id in ("msg_1", "msg_2")] == [202, 202]

    settings.LIMITS = replace(roomy, trigger_deliveries_per_minute=2)
    assert refusal(too_fast := standard(row, "msg_3")) == (429, "rate_limited")
    assert 0 < int(too_fast["Retry-After"]) <= 60
    assert standard(row, "msg_1").status_code == 200
    Run.objects.update(created_at=timezone.now() - timedelta(minutes=1))
    settings.LIMITS = replace(settings.LIMITS, trigger_runs_at_once=2)
    assert refusal(standard(row, "msg_3")) == (429, "too_many_runs")
    settings.LIMITS = roomy
    world.post(f"triggers/{row['id']}/pause")
    assert refusal(standard(row, "msg_3")) == (409, "trigger_paused")
    world.post(f"triggers/{row['id']}/resume")
    assert standard(row, "msg_3").status_code == 202

    person("owner", role="auditor")
    assert refusal(standard(row, "msg_4")) == (409, "trigger_paused")
    world.cast.owner.delete()
    assert refusal(standard(row, "msg_4")) == (503, "no_secret")


def test_a_trigger_whose_profile_is_removed_is_paused_and_says_why(world):
    world.configure(profiles=["careful"])
    stranded = trigger(world, profile="careful")
    sound = trigger(world, name="sound", profile="read-only")
    world.request("DELETE", "settings/profiles/careful", member=world.cast.admin)

    chores.pause_what_cannot_run()

    reasons = [world.get(f"triggers/{row['id']}")["pause_reason"] for row in (stranded, sound)]
    assert reasons == ["Its profile, careful, was removed.", None]


def test_a_secret_is_shown_once_and_can_be_replaced_at_once_or_gently(world, signed_in):
    world.kernel.crash()
    first = trigger(world)
    second = world.post(f"triggers/{first['id']}/rotate", {"keep_old": True})
    assert [standard(each, id).status_code for each, id in [(first, "a"), (second, "b")]] == [
        202
    ] * 2
    Automation.objects.update(old_secret_until=timezone.now())
    assert standard(first, "c").status_code == 403
    assert world.get(f"triggers/{first['id']}")["old_secret_until"] is None
    third = world.post(f"triggers/{first['id']}/rotate")
    assert [standard(each, "d").status_code for each in (second, third)] == [403, 202]

    seen = [
        world.get(f"triggers/{first['id']}"),
        signed_in(world.cast.owner).get(f"/triggers/{first['id']}").text,
        list(Entry.objects.values()),
    ]
    assert not [row for row in (first, second, third) if row["secret"][6:] in str(seen)]

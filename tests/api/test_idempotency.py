"""A POST that is sent again with its ``Idempotency-Key``."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from threading import Event

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.client import encode_multipart
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.memory import actions
from agents.memory.models import Note
from signoff.errors import TooMany
from signoff.idempotency import attempts
from signoff.idempotency.models import Attempt
from tests.rig.waiting import wait_for
from tests.scripted import calls, say

TOKENS, NOTES = "/api/v1/me/tokens", "/api/v1/notes"
NOTE = {"text": "Tea at four."}


def post(client, path, body, key="k"):
    return client.post(path, body, headers={"Idempotency-Key": key})


def refusal(response):
    return response.status_code, response.json()["code"]


def test_the_same_request_gets_the_first_answer_and_any_other_is_refused(cast, api):
    client = api(cast.owner)
    first = post(client, NOTES, '{"text": "Tea.", "shared": false}')
    Note.objects.all().delete()

    again = post(api(cast.owner), NOTES, '{"shared":false,"text":"Tea."}')
    assert (again.status_code, again.content) == (201, first.content)
    assert (again["Content-Type"], again["Idempotent-Replayed"]) == ("application/json", "true")
    assert "Idempotent-Replayed" not in first
    for path, text in [(NOTES, "Coffee."), (TOKENS, "Tea."), (f"{NOTES}?a=1", "Tea.")]:
        other = post(client, path, {"text": text, "shared": False})
        assert refusal(other) == (422, "idempotency_key_reused")
    assert not Note.objects.exists()
    assert post(api(cast.teammate), NOTES, NOTE).status_code == 201

    refused = [post(client, NOTES, "{", key="bad") for _ in range(2)]
    assert (refusal(refused[1]), refused[1].content) == ((400, "invalid_json"), refused[0].content)
    for key in ("", "x" * 256, "é"):
        assert refusal(post(client, NOTES, NOTE, key)) == (400, "invalid_idempotency_key")


def test_a_secret_is_kept_encrypted_and_given_again_only_to_the_token_that_asked(cast, api):
    client = api(cast.owner)
    secret = post(client, TOKENS, {}).json()["secret"]

    assert post(client, TOKENS, {}).json()["secret"] == secret
    assert cast.owner.tokens.count() == 2
    assert refusal(post(api(cast.owner), TOKENS, {})) == (409, "idempotency_answer_unavailable")
    with connection.cursor() as cursor:
        [row] = cursor.execute("SELECT * FROM idempotency_attempt").fetchall()
    assert secret not in str(row)


def test_an_upload_is_the_same_whatever_its_boundary(cast, api):
    client = api(cast.owner)

    def upload(content, boundary):
        file = io.BytesIO(content)
        file.name = "a.txt"
        body = encode_multipart(boundary, {"file": file})
        kind, key = f"multipart/form-data; boundary={boundary}", {"Idempotency-Key": "k"}
        return Client.post(client, "/api/v1/attachments", body, kind, headers=key)

    first = upload(b"Hello.", "one").json()
    assert client.get(f"/api/v1/attachments/{first['id']}").json()["size"] == 6
    assert upload(b"Hello.", "two").json() == first
    assert upload(b"Hullo.", "one").status_code == 422


@pytest.mark.both_databases
def test_a_request_in_flight_holds_its_key(cast, api, monkeypatch):
    client, other, add = api(cast.owner), api(cast.owner), actions.add_note
    reached, released = Event(), Event()

    def slowly(*arguments, **fields):
        reached.set()
        assert released.wait(20)
        return add(*arguments, **fields)

    def first_request():
        try:
            return post(client, NOTES, NOTE)
        finally:
            connection.close()

    monkeypatch.setattr(actions, "add_note", slowly)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(first_request)
        assert reached.wait(20)
        early = post(other, NOTES, NOTE)
        Attempt.objects.update(answer_due_at=timezone.now())  # It looks just like a crash now.
        late = post(other, NOTES, NOTE)
        released.set()

    assert (refusal(early), early["Retry-After"]) == ((409, "idempotency_key_in_flight"), "1")
    assert refusal(late) == (409, "idempotency_outcome_unknown")
    assert post(other, NOTES, NOTE).content == first.result().content


@pytest.mark.parametrize(
    ("error", "status", "then"),
    [
        (RuntimeError(), 500, 409),
        (OperationalError(), 503, 409),
        (TooMany("rate_limited", "Later.", retry_after_seconds=1), 429, 201),
    ],
)
def test_only_a_failure_that_did_nothing_frees_the_key(cast, api, monkeypatch, error, status, then):
    client = api(cast.owner)
    client.raise_request_exception = False

    def fail(*arguments, **fields):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(actions, "add_note", fail)
        assert post(client, NOTES, NOTE).status_code == status
    again = post(client, NOTES, NOTE)
    assert (again.status_code, "Retry-After" in again) == (then, False)


def test_an_answer_that_is_too_large_is_not_kept(cast, api, settings):
    client = api(cast.owner)
    settings.LIMITS = replace(settings.LIMITS, message_bytes=50)

    assert post(client, NOTES, NOTE).status_code == 201
    assert refusal(post(client, NOTES, NOTE)) == (409, "idempotency_answer_unavailable")


def test_keys_are_forgotten_after_a_day_and_cost_nothing_unless_sent(cast, api, settings):
    client = api(cast.owner)
    for hours in (23, 25):
        post(client, NOTES, NOTE, str(hours))
        then = timezone.now() - timedelta(hours=hours)
        Attempt.objects.filter(key=str(hours)).update(created_at=then)

    assert "signoff.idempotency.attempts.forget_old_attempts" in settings.CHORES
    assert not attempts.forget_old_attempts()
    assert [attempt.key for attempt in Attempt.objects.all()] == ["23"]
    with CaptureQueriesContext(connection) as queries:
        assert client.post(NOTES, {"text": "No key."}).status_code == 201
    assert queries
    assert not [query for query in queries if "idempotency" in query["sql"]]


@pytest.mark.both_databases
def test_deleting_a_session_takes_the_answers_that_quote_it(world):
    world.server.script(calls(*[("refund", {"amount": 41})] * 2), say("Done."))
    client, start = world.client(), ("/api/v1/sessions", {"agent": "support", "title": "Secret"})
    session = post(client, *start).json()["id"]
    post(client, NOTES, NOTE, "note")
    world.post(f"sessions/{session}/messages", {"text": "Go."}, status=202)
    one, two = wait_for(lambda: world.all("approvals"))
    vote = {"decision": "reject", "digest": one["digest"]}
    assert post(client, f"/api/v1/approvals/{one['id']}/decision", vote, "one").status_code == 200
    votes = {"decision": "reject", "approvals": [{"id": two["id"], "digest": two["digest"]}]}
    assert post(client, "/api/v1/approvals/decisions", votes, "many").status_code == 200
    assert post(client, "/api/v1/approvals/decisions", {}, "bad").status_code == 400

    world.request("DELETE", f"sessions/{session}")

    assert {each.key for each in Attempt.objects.all() if each.body} == {"note", "bad"}
    assert refusal(post(client, *start)) == (409, "idempotency_answer_unavailable")

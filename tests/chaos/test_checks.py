"""Each check can fail: a sound record is doctored in one place, and the checker must say so."""

import logging

import pytest

from benchmarks.chaos.checks import check
from benchmarks.chaos.record import Input
from benchmarks.chaos.trouble import find_trouble
from signoff.monitoring.logs import JsonFormatter


@pytest.fixture
def session(record):
    return record.sessions[0]


def assert_found(record, kind, words):
    findings = check(record)
    assert any(found.kind == kind and words in found.detail for found in findings), findings


def first(rows, **fields):
    return next(row for row in rows if fields.items() <= row.items())


def sent(session, kind, index=0):
    return session.sent(kind)[index]


def test_a_sound_record_has_no_findings(record):
    assert len(record.effects) == 4
    assert check(record) == []


@pytest.mark.parametrize("status", [None, 503])
def test_a_request_without_an_answer_may_have_landed_or_not(record, session, status):
    for request in session.inputs:
        request.status, request.reply = status, {}
    session.inputs.append(Input("message", session.id, {"text": "Astray."}, status))
    assert check(record) == []


def test_a_lost_session(record):
    record.missing.append("s")
    assert_found(record, "input lost", "session s is gone")


def test_a_lost_message(record, session):
    session.inputs.append(Input("message", session.id, {"text": "Hello?"}, 202, {"id": "m"}))
    assert_found(record, "input lost", "message m was neither")


def test_a_doubled_message(record, session):
    messages = session.snapshot["messages"]
    messages.insert(0, first(messages, text="root") | {"id": "twin"})
    assert_found(record, "input doubled", "'root'")


@pytest.mark.parametrize(
    ("request_kind", "kind", "words"),
    [
        ("message", "input invented", "nobody sent"),
        ("withdrawal", "input lost", "withdrawn unasked"),
        ("decision", "input invented", "nobody approved"),
    ],
)
def test_a_refused_request_that_took_effect(record, session, request_kind, kind, words):
    sent(session, request_kind).status = 409
    assert_found(record, kind, words)


def test_a_lost_withdrawal(record, session):
    session.inputs.append(Input("withdrawal", sent(session, "message").reply["id"], {}, 204))
    assert_found(record, "input lost", "the withdrawal")


@pytest.mark.parametrize(
    ("name", "which", "change", "words"),
    [
        ("approvals", {"status": "rejected"}, {"status": "approved"}, "is approved"),
        ("approvals", {"status": "approved"}, {"status": "pending"}, "is pending"),
        ("calls", {"status": "rejected"}, {"result": "No."}, "the note on approval"),
        ("calls", {"tool": "refund"}, {"status": "failed", "started_at": None}, "never ran"),
        ("questions", {}, {"answer": None}, "the answer"),
        ("calls", {"tool": "ask_user"}, {"result": "Red."}, "the answer"),
        ("unknowns", {"note": "Seen."}, {"note": ""}, "the note on unknown"),
        ("turns", {"output": ""}, {"outcome": "completed"}, "without reading"),
        ("messages", {"text": "Done."}, {"role": "user"}, "without reading"),
    ],
)
def test_an_input_that_left_no_mark(record, session, name, which, change, words):
    first(session.snapshot[name], **which).update(change)
    assert_found(record, "input lost", words)


def test_a_lost_cancel(record, session):
    session.row("turns", sent(session, "cancel").subject)["outcome"] = "completed"
    assert_found(record, "input lost", "the cancel")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("turns", {"ended_at": None}),
        ("tasks", {"ended_at": None}),
        ("calls", {"ended_at": None}),
        ("frames", {"status": "running"}),
        ("frames", {"compacting": True}),
    ],
)
def test_work_that_never_ends(record, session, name, change):
    row = session.snapshot[name][0]
    row.update(change)
    assert_found(record, "turn stuck", row["id"])


def test_work_that_ends_only_after_the_user_has_given_up(record, session):
    session.silence_seconds = 100
    assert_found(record, "turn stuck", "nothing happened")


@pytest.mark.parametrize("type", ["turn.ended", "frame.ended", "task.ended", "call.ended"])
def test_a_second_ending(record, session, type):
    session.events.append(first(session.events, type=type) | {"seq": len(session.events) + 1})
    assert_found(record, "ended twice", type)


def test_a_message_between_a_call_and_its_result(record, session):
    session.events.remove(first(session.events, type="call.ended"))
    assert_found(record, "history invalid", "before a call's result")


def test_a_hole_in_a_history(record, session):
    session.data_of("message.added")[1]["position"] += 1
    assert_found(record, "history invalid", "not at the history's end")


def take_task_result(session):
    messages = session.snapshot["messages"]
    result = first(messages, task=session.snapshot["tasks"][0]["id"])
    messages.remove(result)
    return result


def test_a_lost_task_result(record, session):
    take_task_result(session)
    assert_found(record, "task result lost", "never reported")


def test_a_task_result_may_stay_in_the_mailbox_only_after_a_cancel(record, session):
    session.snapshot["mailbox"].append(take_task_result(session))
    assert "task result lost" not in [found.kind for found in check(record)]
    session.inputs.remove(sent(session, "cancel"))
    assert_found(record, "task result lost", "never reported")


def test_a_doubled_task_result(record, session):
    session.snapshot["messages"] += [take_task_result(session)] * 2
    assert_found(record, "task result doubled", "2 times")


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("refund", {"amount": 99}, "effect without call"),
        ("refund", {"amount": 2}, "effect unapproved"),  # It was rejected.
        ("refund", {"amount": 3}, "effect unapproved"),  # Its turn was cancelled first.
        ("refund", {"amount": 1}, "effect repeated"),
        ("notify", {"order": "1"}, "effect repeated"),  # One retry was approved, not two.
        ("lookup", {"order": "1"}, "effect repeated"),  # No event told of a second start.
        ("lookup", {"order": "1"}, "key unstable"),
    ],
)
def test_an_effect_too_many(record, tool, arguments, kind):
    record.effects.append({"tool": tool, "arguments": arguments, "key": "another"})
    assert_found(record, kind, tool)


@pytest.mark.parametrize(("tool", "is_allowed"), [("lookup", True), ("refund", False)])
def test_only_a_repeatable_call_may_start_again(record, session, tool, is_allowed):
    start = first(session.data_of("call.started"), tool=tool)
    session.events.append(first(session.events, data=start))
    record.effects.append(first(record.effects, tool=tool))
    assert ("effect repeated" not in [found.kind for found in check(record)]) == is_allowed


def test_a_retry_that_nobody_approved(record, session):
    for approval in session.snapshot["approvals"] + session.data_of("approval.resolved"):
        approval["after_unknown"] = None
    assert_found(record, "effect repeated", "notify")
    assert_found(record, "effect unapproved", "followed an unknown")


@pytest.mark.parametrize("change", [{"status": "rejected"}, {"arguments": {"amount": 0.01}}])
def test_a_start_without_its_approval(record, session, change):
    session.data_of("approval.resolved")[0].update(change)
    assert_found(record, "effect unapproved", "started without approval")


def test_a_success_without_an_effect(record):
    record.effects.remove(first(record.effects, tool="refund"))
    assert_found(record, "effect missing", "refund")


def test_one_key_for_two_effects(record):
    record.effects[1]["key"] = record.effects[0]["key"]
    assert_found(record, "key unstable", "has the idempotency key of")


def test_a_gap_at_a_reconnection(record, session):
    del session.logs[0].connections[1][0]
    assert_found(record, "event gap", "client 0 has event 7 after 5")


def test_a_double_at_a_reconnection(record, session):
    before, after = session.logs[0].connections
    after.insert(0, before[-1])
    assert_found(record, "event doubled", "client 0 has event 5 after 5")


def test_a_client_that_never_hears_the_end(record, session):
    session.logs[0].connections[1].pop()
    assert_found(record, "event gap", "client 0 has only")


def test_a_gap_in_the_stored_events(record, session):
    del session.events[3]
    assert_found(record, "event gap", "the API has event 5 after 3")
    assert_found(record, "events disagree", "cannot be applied")


def test_a_client_that_heard_another_story(record, session):
    session.logs[0].connections[0][1]["data"]["text"] = "Something else."
    assert_found(record, "events disagree", "client 0 and the API differ on 2")


def test_a_change_without_an_event(record, session):
    session.snapshot["calls"][0]["result"] = "Something else."
    assert_found(record, "events disagree", "snapshot's calls")


def test_a_hole_in_streamed_text(record, session):
    def delta(offset):
        data = {"offset": offset, "text": "abc"}
        return {"seq": None, "type": "text.delta", "frame": session.id, "data": data}

    heard = session.logs[0].connections[0]
    heard += [delta(0), delta(3)]
    assert check(record) == []
    heard.append(delta(7))
    assert_found(record, "event gap", "a hole in the text")


def test_failures_and_tracebacks_are_trouble(record, session):
    assert not find_trouble(record, {"web": "WARNING Redis is away.\n"}, [])
    session.snapshot["turns"][0].update(outcome="failed", error={"code": "internal_error"})
    sent(session, "answer").status = 500
    line = JsonFormatter().format(
        logging.makeLogRecord({"name": "agents", "exc_info": (KeyError, KeyError(1), None)})
    )
    log = f"Signoff is ready.\n{line}\n{line[:30]}\nTraceback (most recent call last):\n"
    assert find_trouble(record, {"web": log}, ["No result."]) == {
        "turn ended as internal_error": 1,
        "answer answered with status 500": 1,
        "invalid request to the model: No result.": 1,
        "traceback in web, agents: KeyError": 1,
        "traceback in web, printed by Python": 1,
    }


def test_a_receipt_that_is_missing_or_tells_another_story(record, session):
    refund = first(session.snapshot["calls"], tool="refund", status="succeeded")["id"]
    session.receipts[refund]["votes"].clear()
    assert_found(record, "receipt wrong", "had the votes")
    session.receipts[refund]["status"] = "denied"
    assert_found(record, "receipt wrong", "is succeeded, not denied")
    session.receipts[refund] = None
    assert_found(record, "receipt wrong", "ran and has none")

"""The record of a real, sound session, for tests to doctor."""

from copy import deepcopy

import pytest

from benchmarks.chaos.record import EventLog, Input, Record, Session, read_back
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say

_made = []


@pytest.fixture
def record(request):
    """It is made once, with fixtures that last only for a test."""
    if not _made:
        _made.append(_play(request.getfixturevalue("world")))
    return deepcopy(_made[0])


def _play(world):
    with_subagents(world)
    world.server.tool("notify", drop=True)
    task_hold = Hold()
    by_prompt(
        world,
        root=[
            call("lookup", {"order": "1"}),
            call("refund", {"amount": 1}),
            call("refund", {"amount": 2}),
            call("ask_user", {"title": "Colour", "question": "Which?"}),
            call("notify", {"order": "1"}),
            call("notify", {"order": "1"}),
            delegate("task", background=True),
            say("Done."),
            say("The task is done."),
            call("refund", {"amount": 3}),
        ],
        task=[say("The result.", hold=task_hold)],
    )
    chat = world.chat()
    session = Session(chat.id, chat.first_snapshot)

    def send(kind, subject, path, body=None, method="POST"):
        response = world.request(method, path, body)
        reply = response.json() if response.content else {}
        session.inputs.append(Input(kind, subject, body or {}, response.status_code, reply))
        return reply

    def write(text, mode="steer"):
        return send("message", chat.id, f"{chat.path}/messages", {"text": text, "mode": mode})

    def settle(kind, plural, verb, **body):
        [request] = chat.pending(plural)
        body |= {"digest": request["digest"]} if kind == "decision" else {}
        send(kind, request["id"], f"{plural}/{request['id']}/{verb}", body)

    turn = write("root")["turn"]
    chat.pending()
    mail = write("Never mind.", "queue")["id"]
    send("withdrawal", mail, f"{chat.path}/messages/{mail}", method="DELETE")
    settle("decision", "approvals", "decision", decision="approve", note="Yes.")
    settle("decision", "approvals", "decision", decision="reject", note="Too much.")
    settle("answer", "questions", "answer", text="Blue.")
    settle("acknowledgement", "unknowns", "acknowledge", note="Seen.")
    settle("decision", "approvals", "decision", decision="approve", note="Again.")
    chat.ended(turn)
    task_hold.release()
    wait_for(lambda: [t["outcome"] for t in chat.list("turns")].count("completed") == 2)
    turn = write("One more.")["turn"]
    chat.waiting(turn)
    send("cancel", turn, f"turns/{turn}/cancel")

    record = Record([session])
    read_back(record, world.get, world.server.effects)
    events = deepcopy(session.events)
    session.logs = [EventLog([events[:5], events[5:]], owed=len(events))]
    return record

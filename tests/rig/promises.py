"""The kernel's promises, checked through the API on whatever a test has left behind."""

from collections import Counter

from agents.models import Call, Event, Frame
from signoff.accounts.models import Member
from signoff.audit.models import Entry
from tests.audit.reading import check, export
from tests.rig.replay import comparable, replay

OPEN_CALL = ("pending", "awaiting_approval", "running")


def check_promises(world):
    if not Member.objects.filter(id=world.cast.owner.id, user__is_active=True).exists():
        return  # Nobody is left who may read the sessions.
    for chat in world.chats:
        snapshot, events = chat.snapshot(), chat.events()
        assert replay(chat.first_snapshot, events) == comparable(snapshot)
        _check_turns(snapshot, events)
        _check_histories(snapshot)
        _check_requests(snapshot)
    _check_effects(world)
    _check_trail(world.cast.team)


def _check_turns(snapshot, events):
    ends = Counter(event["turn"] for event in events if event["type"] == "turn.ended")
    assert ends == {turn["id"]: 1 for turn in snapshot["turns"] if turn["status"] == "ended"}
    statuses = Counter(turn["status"] for turn in snapshot["turns"])
    assert statuses["running"] + statuses["waiting"] <= 1
    assert not statuses["queued"] or statuses["running"] or statuses["waiting"]
    unended = {turn["id"] for turn in snapshot["turns"] if turn["status"] != "ended"}
    for mail in snapshot["mailbox"]:
        assert mail["turn"] in unended or (mail["task"] and mail["turn"] is None)
    inputs = snapshot["messages"] + snapshot["mailbox"]
    results = Counter(r["task"] for r in inputs if r["kind"] != "output" and not r.get("rewound"))
    rewound = {turn["id"] for turn in snapshot["turns"] if turn["rewound"]}
    for task in snapshot["tasks"]:
        if task["turn"] in rewound:
            assert (task["status"], results[task["id"]]) == ("ended", 0)
        elif task["outcome"] not in (None, "cancelled"):
            assert results[task["id"]] == 1


def _check_histories(snapshot):
    for frame in snapshot["frames"]:
        messages = [message for message in snapshot["messages"] if message["frame"] == frame["id"]]
        assert [message["position"] for message in messages] == list(range(len(messages)))
        for call in snapshot["calls"]:
            if call["frame"] == frame["id"] and call["status"] in OPEN_CALL:
                assert frame["status"] == "running"
                assert call["message"] == messages[-1]["id"]
        if frame["depth"] == 0:
            gaps = [at for gap in Frame.objects.get(id=frame["id"]).gaps for at in range(*gap)]
            assert gaps == [message["position"] for message in messages if message["rewound"]]
        if frame["status"] != "running":
            assert Frame.objects.get(id=frame["id"]).draft is None


def _check_requests(snapshot):
    waiting = {call["id"] for call in snapshot["calls"] if call["status"] == "awaiting_approval"}
    assert waiting == {a["call"] for a in snapshot["approvals"] if a["status"] == "pending"}
    unknown = {call["id"] for call in snapshot["calls"] if call["status"] == "unknown"}
    unknown -= {call["id"] for call in snapshot["calls"] if call["copy_of"]}
    assert unknown == {item["call"] for item in snapshot["unknowns"]}


def _check_effects(world):
    """Each effect is that of a started call, with its arguments, approved if it was asked for."""
    started = Call.objects.exclude(started_at=None) | Call.objects.filter(repeatable=True)
    started = started.filter(copy_of=None)
    for key, count in Counter(effect.key for effect in world.server.effects).items():
        calls = [call for call in started if call.idempotency_key == key]
        assert calls
        assert calls[0].repeatable or count <= len(calls)
        for effect in (effect for effect in world.server.effects if effect.key == key):
            assert (effect.tool, effect.arguments) == (calls[0].tool, calls[0].arguments)
        for call in calls:
            if approval := call.requests.filter(kind="approval").order_by("id").last():
                assert approval.status == "approved" or call.repeatable


def _check_trail(team):
    """The chain holds, with each start and end of a call that changes things in it once."""
    check(export(team))
    copies = Call.objects.exclude(copy_of=None).values("id")
    assert not Entry.objects.filter(subject__in=copies).exists()
    calls = Call.objects.filter(changes=True, copy_of=None)
    subjects = {call.id: call.carries_on or call.id for call in calls}
    types = ["call.started", "call.retrying", "call.ended"]
    events = Event.objects.filter(subject_id__in=subjects, type__in=types)
    entries = Entry.objects.filter(subject__in=subjects, type__in=types)
    assert Counter(entries.values_list("subject", "type")) == Counter(
        (subjects[event.subject_id], event.type) for event in events
    )

"""The event listener that queues every moment but the one before a call."""

from zlib import crc32

from agents.events.stored import EventData
from agents.kernel.change import Change
from agents.models import EventType, Mail, Message, Turn
from approvals.hooks import packages
from approvals.hooks.models import HookRun
from approvals.hooks.remote import http_hooks
from approvals.webhooks.listener import queue, queue_delivery
from approvals.webhooks.payloads import stub_of
from signoff.db.rows import make
from signoff.hooks import Moment, Options

_MOMENTS: dict[str, Moment] = {
    EventType.MESSAGE_QUEUED: Moment.MESSAGE_SUBMITTED,
    EventType.MESSAGE_ADDED: Moment.MESSAGE_SUBMITTED,
    EventType.TURN_STARTED: Moment.TURN_STARTED,
    EventType.CALL_ENDED: Moment.AFTER_CALL,
    EventType.COMPACTION_STARTED: Moment.BEFORE_COMPACTION,
    EventType.TURN_ENDED: Moment.TURN_ENDED,
}
# A session keeps to one, so a hook gets its events in order, and other sessions' beside them.
_LANES = 4


def queue_for_hooks(change: Change) -> None:
    if not change.shown:
        return
    session = change.session
    own = http_hooks(session.team_id, change.locked.team_revision)
    if not (own or packages.INSTALLED.hooks):
        return
    for event in change.shown:
        if not (moment := _moment_of(change, event)):
            continue
        stub = {**stub_of(event), "moment": moment}
        for remote in own.get(moment, ()):
            if _wants(remote.options, moment, event):
                queue_delivery(change, remote.row.id, stub)
        for hook in packages.INSTALLED.at(moment):
            if _wants(hook.options, moment, event):
                lane = f"{crc32(hook.key.encode())}:{session.id.int % _LANES}"
                ids = {"team_id": session.team_id, "session_id": session.id}
                queue(change, make(HookRun, hook=hook.key, lane=lane, event=stub, **ids))


def _moment_of(change: Change, event: EventData) -> Moment | None:
    moment = _MOMENTS.get(event["type"])
    return moment if moment != Moment.MESSAGE_SUBMITTED or _is_submitted(change, event) else None


def _is_submitted(change: Change, event: EventData) -> bool:
    """A message has an event each time that it moves. This is true of the first."""
    data = event["data"]
    if event["type"] == EventType.MESSAGE_QUEUED:
        return data["task"] is None and _is_new(change, Mail, data["id"])
    # Only one that starts its turn at once has never been queued.
    queued = {each["turn"] for each in change.shown if each["type"] == EventType.TURN_QUEUED}
    is_input = data["role"] == Message.Role.USER and data["frame"] == str(change.session.id)
    return is_input and data["turn"] not in queued and _is_new(change, Turn, data["turn"])


def _is_new(change: Change, model: type[Mail | Turn], id: str) -> bool:
    return any(isinstance(row, model) and str(row.pk) == id for row in change.inserted)


def _wants(options: Options, moment: Moment, event: EventData) -> bool:
    return moment != Moment.AFTER_CALL or options.covers(event["data"]["tool"])

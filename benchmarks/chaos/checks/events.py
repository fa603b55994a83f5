"""Every client heard every event once, in order, and as the API tells it."""

from benchmarks.chaos.record import Found, Json, Session
from tests.rig.replay import comparable, replay


def check_numbers(session: Session) -> Found:
    sources = [("the API", session.events, session.snapshot["seq"])]
    sources += [(f"client {n}", log.stored, log.owed) for n, log in enumerate(session.logs)]
    for name, events, owed in sources:
        last = 0
        for event in events:
            if event["seq"] != last + 1:
                kind = "event gap" if event["seq"] > last else "event doubled"
                yield kind, f"{name} has event {event['seq']} after {last}"
            last = event["seq"]
        if last < owed:
            yield "event gap", f"{name} has only {last} of {owed} events"


def check_agreement(session: Session) -> Found:
    stored = {event["seq"]: event for event in session.events}
    for number, log in enumerate(session.logs):
        for event in log.stored:
            if event != stored.get(event["seq"]):
                yield "events disagree", f"client {number} and the API differ on {event['seq']}"


def check_replay(session: Session) -> Found:
    try:
        replayed = replay(session.first_snapshot, session.events)
    except (AssertionError, KeyError, TypeError) as error:
        yield "events disagree", f"the events cannot be applied: {error!r}"
    else:
        for name, rows in comparable(session.snapshot).items():
            if replayed[name] != rows:
                yield "events disagree", f"the events do not add up to the snapshot's {name}"


def check_deltas(session: Session) -> Found:
    for number, log in enumerate(session.logs):
        for connection in log.connections:
            if frame := _frame_with_hole(connection):
                yield "event gap", f"client {number} has a hole in the text of frame {frame}"


def _frame_with_hole(connection: list[Json]) -> str | None:
    lengths: dict[str, int] = {}
    for event in connection:
        frame, data = event["frame"], event["data"]
        if event["type"] == "text.delta":
            if data["offset"] not in (0, lengths.get(frame)):
                return frame
            lengths[frame] = data["offset"] + len(data["text"])
        elif event["type"] == "model.retrying" or data.get("role") == "assistant":
            lengths.pop(frame, None)
    return None


CHECKS = (check_numbers, check_agreement, check_replay, check_deltas)

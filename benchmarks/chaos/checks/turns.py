"""Every turn ends once, with a valid history and with the results of its tasks."""

from collections import Counter, defaultdict

from benchmarks.chaos.record import PATIENCE_SECONDS, Found, Session, unfinished

_ENDINGS = ("turn.ended", "frame.ended", "task.ended", "call.ended")


def check_rest(session: Session) -> Found:
    if left := list(unfinished(session.snapshot)):
        yield "turn stuck", ", ".join(left[:3])
    elif session.silence_seconds > PATIENCE_SECONDS:  # A later fault may have shaken it loose.
        yield "turn stuck", f"nothing happened for {session.silence_seconds:.0f} s"


def check_endings(session: Session) -> Found:
    ends = Counter((e["type"], e["data"]["id"]) for e in session.events if e["type"] in _ENDINGS)
    for (type, id), count in ends.items():
        if count > 1:
            yield "ended twice", f"{id} has {count} {type} events"


def check_histories(session: Session) -> Found:
    """Two runners at one frame show here, as a message between a call and its result."""
    open_calls: dict[str, set[str]] = defaultdict(set)
    lengths: Counter[str] = Counter()
    for event in session.events:
        frame, data = event["frame"], event["data"]
        match event["type"]:
            case "call.requested":
                open_calls[frame].add(data["id"])
            case "call.ended":
                open_calls[frame].discard(data["id"])
            case "message.added":
                if open_calls[frame]:
                    yield "history invalid", f"event {event['seq']} comes before a call's result"
                if data["position"] != lengths[frame]:
                    yield "history invalid", f"event {event['seq']} is not at the history's end"
                lengths[frame] = data["position"] + 1


def check_answered(session: Session) -> Found:
    """Whatever joined a turn that completed, the model has spoken after it."""
    last = {row["turn"]: row for row in session.snapshot["messages"] if row["frame"] == session.id}
    for turn in session.snapshot["turns"]:
        if turn["outcome"] == "completed" and last.get(turn["id"], {}).get("role") != "assistant":
            yield "input lost", f"turn {turn['id']} completed without reading all of its input"


def check_task_results(session: Session) -> Found:
    snapshot = session.snapshot
    # Only these leave a result in the mailbox until the user's next message.
    may_wait = session.sent("cancel") or any(
        notice["code"] == "chain_limit" for notice in session.data_of("notice")
    )
    delivered = snapshot["messages"] + (snapshot["mailbox"] if may_wait else [])
    for task in snapshot["tasks"]:
        texts = [row["text"] for row in delivered if row["task"] == task["id"]]
        if len(texts) > 1:
            yield "task result doubled", f"task {task['id']} was reported {len(texts)} times"
        owed = task["outcome"] not in (None, "cancelled")
        if owed and not any(task["result"] in text for text in texts):
            yield "task result lost", f"task {task['id']} was never reported"


CHECKS = (check_rest, check_endings, check_histories, check_answered, check_task_results)

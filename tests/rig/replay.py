"""What a client does to keep a snapshot current. The API's reference gives these rules in words."""

from copy import deepcopy

LISTS = {
    "turn": "turns",
    "frame": "frames",
    "call": "calls",
    "task": "tasks",
    "approval": "approvals",
    "question": "questions",
    "unknown": "unknowns",
    "top_up": "top_ups",
}


def comparable(snapshot):
    """Lists by id. A turn's usage grows without events, and a session's title is no history."""
    state = deepcopy(snapshot)
    del state["session"]
    for name, rows in state.items():
        if isinstance(rows, list):
            state[name] = {row["id"]: row for row in rows}
    for turn in state["turns"].values():
        turn.pop("usage", None)
    return state


def replay(snapshot, events):
    state = comparable(snapshot)
    for event in deepcopy(events):
        assert event["seq"] == state["seq"] + 1
        state["seq"] = event["seq"]
        _apply(state, event["type"], event["data"], state["frames"].get(event["frame"]))
    return state


def _apply(state, type, data, frame):
    if name := LISTS.get(type.split(".")[0]):
        data.pop("usage", None)
        state[name][data["id"]] = data
    match type:
        case "turn.started":
            frame["status"] = "running"
        case "turn.ended" if frame:
            frame["status"] = "idle"
        case "message.queued":
            state["mailbox"][data["id"]] = data
        case "message.withdrawn":
            del state["mailbox"][data["id"]]
        case "message.added":
            state["mailbox"].pop(data["id"], None)
            state["messages"][data["id"]] = data
        case "approval.requested":
            state["calls"][data["call"]]["status"] = "awaiting_approval"
        case "approval.resolved" if data["status"] == "approved":
            state["calls"][data["call"]]["status"] = "pending"
        case "approval.edited":
            state["calls"][data["call"]] |= {k: data[k] for k in ("arguments", "asked_arguments")}
        case "session.rewound":
            for name, key in (("turns", "id"), ("messages", "turn"), ("calls", "turn")):
                for row in state[name].values():
                    row["rewound"] |= row[key] in data["turns"]
            for id in data["summaries"]:
                state["summaries"][id]["rewound"] = True
        case "todos.updated":
            frame["todos"] = data["todos"]
        case "scratchpad.updated":
            state["scratchpad"][data["key"]] = data["value"]
            if not data["value"]:
                del state["scratchpad"][data["key"]]
        case "plan.updated":
            state["plan"] = data
        case "goal.spent":
            state["goal"] |= data
        case "goal.cleared":
            state["goal"] = None
        case _ if type.startswith("goal."):
            del data["by"]
            state["goal"] = data
        case "compaction.started":
            frame["compacting"] = True
        case "compaction.ended":
            frame["compacting"] = False
            if "summary" in data:
                state["summaries"][data["summary"]["id"]] = data["summary"]

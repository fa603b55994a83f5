"""What the tools' server saw is what was called and approved, as often as was allowed.

The model gives each effect that it intends arguments of its own, and asks for the same again only
after an unknown outcome. So effects are matched to calls by their arguments, and a repeat is found
even if it came through a second call under a new idempotency key.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from benchmarks.chaos.outside import ASKING, REPEATABLE, TOOLS
from benchmarks.chaos.record import Found, Json, Record, Session


@dataclass
class Intent:
    """All that concerns one tool with one set of arguments."""

    calls: list[Json] = field(default_factory=list)
    starts: int = 0
    # Starts that a person approved, knowing that an earlier outcome was unknown.
    approved_retries: int = 0
    keys: list[str] = field(default_factory=list)


def check_consent(session: Session) -> Found:
    """A call that needs approval starts only after one, for these very arguments."""
    approved: dict[str, Json] = {}
    doubts: set[tuple[str, str]] = set()
    for event in session.events:
        data = event["data"]
        match event["type"]:
            case "approval.resolved" if data["status"] == "approved":
                approved[data["call"]] = data
            case "call.ended" if data["status"] == "unknown":
                doubts.add((data["turn"], data["tool"]))
            case "call.started":
                approval = approved.get(data["id"], {})
                in_doubt = (data["turn"], data["tool"]) in doubts
                if data["tool"] in ASKING and approval.get("arguments") != data["arguments"]:
                    yield "effect unapproved", f"call {data['id']} started without approval"
                elif in_doubt and not approval.get("after_unknown"):
                    yield "effect unapproved", f"call {data['id']} followed an unknown unasked"


def check_effects(record: Record) -> Found:
    intents = _gather(record)
    owners: dict[str, str] = {}
    for (tool, arguments), intent in intents.items():
        name = f"{tool} {arguments}"
        if finding := _judge(tool, intent):
            yield finding[0], f"{name} {finding[1]}"
        if len(set(intent.keys)) > 1:
            yield "key unstable", f"{name} came under {len(set(intent.keys))} idempotency keys"
        for key in set(intent.keys):
            if owners.setdefault(key, name) != name:
                yield "key unstable", f"{name} has the idempotency key of {owners[key]}"


def _judge(tool: str, intent: Intent) -> tuple[str, str] | None:
    count, statuses = len(intent.keys), [call["status"] for call in intent.calls]
    if count and not intent.calls:
        return "effect without call", "was never called"
    if count and not intent.starts:
        return "effect unapproved", f"took effect, though its calls are {statuses}"
    retries = min(intent.approved_retries, statuses.count("unknown"))
    allowed = intent.starts if tool in REPEATABLE else min(intent.starts, 1 + retries)
    if count > allowed:
        return "effect repeated", f"took effect {count} times, and its calls are {statuses}"
    if count < statuses.count("succeeded"):
        return "effect missing", f"took effect {count} times, and its calls are {statuses}"
    return None


def _gather(record: Record) -> dict[tuple[str, str], Intent]:
    intents: dict[tuple[str, str], Intent] = defaultdict(Intent)
    for session in record.sessions:
        approvals = session.snapshot["approvals"]
        warned = {a["call"] for a in approvals if a["status"] == "approved" and a["after_unknown"]}
        seen = set()
        for call in session.snapshot["calls"]:
            intents[_name(call)].calls.append(call)
        for call in session.data_of("call.started"):
            intent = intents[_name(call)]
            intent.starts += 1
            intent.approved_retries += _name(call) in seen and call["id"] in warned
            warned.discard(call["id"])
            seen.add(_name(call))
    for effect in record.effects:
        intents[_name(effect)].keys.append(effect["key"])
    return {name: intent for name, intent in intents.items() if name[0] in TOOLS}


def _name(call: Json) -> tuple[str, str]:
    return call["tool"], json.dumps(call["arguments"], sort_keys=True)

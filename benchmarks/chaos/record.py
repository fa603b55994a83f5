"""All that the checker may read: what clients sent and heard, the API, and the tools' effects."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.chaos.outside import TOOLS
from tests.scripted import Effect

Json = dict[str, Any]
# Reads a path of the API. None stands for 404.
Get = Callable[[str], Json | None]
# What a check yields: the kind of each finding, and its detail.
Found = Iterator[tuple[str, str]]

# Far longer than any fault lasts.
PATIENCE_SECONDS = 90
SETTLE_SECONDS = 20


@dataclass
class Input:
    """One request that may have reached the site."""

    # message, withdrawal, decision, answer, acknowledgement, cancel or compaction
    kind: str
    # The id of what it was about.
    subject: str
    body: Json
    # None if no answer came.
    status: int | None = None
    reply: Json = field(default_factory=dict)

    @property
    def acknowledged(self) -> bool:
        return self.status is not None and self.status < 300

    @property
    def refused(self) -> bool:
        """A request that is neither refused nor acknowledged may or may not have landed."""
        return self.status is not None and 300 <= self.status < 500


@dataclass
class EventLog:
    """What one client heard, connection by connection."""

    connections: list[list[Json]] = field(default_factory=list)
    # The session's last seq when the client left it.
    owed: int = 0

    @property
    def stored(self) -> list[Json]:
        return [event for heard in self.connections for event in heard if event["seq"]]


@dataclass
class Session:
    id: str
    first_snapshot: Json
    inputs: list[Input] = field(default_factory=list)
    logs: list[EventLog] = field(default_factory=list)
    # The longest that the user waited for the next event.
    silence_seconds: float = 0
    # From the API, after the last fault.
    snapshot: Json = field(default_factory=dict)
    events: list[Json] = field(default_factory=list)
    # By call. None where the API has none.
    receipts: dict[str, Json | None] = field(default_factory=dict)

    def sent(self, kind: str, subject: str | None = None) -> list[Input]:
        """The inputs that landed, or may have."""
        of_kind = (i for i in self.inputs if i.kind == kind and not i.refused)
        return [i for i in of_kind if subject in (None, i.subject)]

    def acknowledged(self, kind: str) -> list[Input]:
        return [sent for sent in self.sent(kind) if sent.acknowledged]

    def row(self, name: str, id: str) -> Json:
        """Empty if the snapshot has no such row."""
        return next((row for row in self.snapshot[name] if row["id"] == id), {})

    def data_of(self, type: str) -> list[Json]:
        return [event["data"] for event in self.events if event["type"] == type]


@dataclass
class Record:
    sessions: list[Session] = field(default_factory=list)
    # Sessions that were acknowledged, and that the API no longer knows.
    missing: list[str] = field(default_factory=list)
    # Each has ``tool``, ``arguments`` and ``key``.
    effects: list[Json] = field(default_factory=list)

    def rows(self, name: str) -> list[Json]:
        return [row for session in self.sessions for row in session.snapshot[name]]


def unfinished(snapshot: Json) -> Iterator[str]:
    """What is still under way in a session."""
    for name in ("turns", "tasks", "calls"):
        for row in snapshot[name]:
            if row["ended_at"] is None:
                yield f"{name[:-1]} {row['id']} is {row['status']}"
    for frame in snapshot["frames"]:
        if frame["status"] == "running" or frame["compacting"]:
            yield f"frame {frame['id']} is {'compacting' if frame['compacting'] else 'running'}"


def read_back(record: Record, get: Get, effects: Iterable[Effect]) -> None:
    """Complete the record. Work that is still under way gets a last while to end."""
    deadline = time.monotonic() + SETTLE_SECONDS
    for session in list(record.sessions):
        path = f"sessions/{session.id}"
        while (snapshot := get(f"{path}/snapshot?turns=200")) and any(unfinished(snapshot)):
            if time.monotonic() > deadline:
                break
            time.sleep(0.2)
        if snapshot is None:
            record.sessions.remove(session)
            record.missing.append(session.id)
        else:
            events = _all(get, f"{path}/events?limit=1000")
            session.snapshot = snapshot
            session.events = [event for event in events if event["seq"] <= snapshot["seq"]]
            outward = (call["id"] for call in snapshot["calls"] if call["tool"] in TOOLS)
            session.receipts = {id: get(f"calls/{id}/receipt") for id in outward}
    record.effects = [{"tool": e.tool, "arguments": e.arguments, "key": e.key} for e in effects]


def _all(get: Get, path: str) -> Iterator[Json]:
    while path and (page := get(path)):
        yield from page["results"]
        path = page["next"] and page["next"].partition("/api/v1/")[2]
